pytest_plugins = [
    "tests.support.beet",
    "tests.support.library",
    "tests.support.trouble",
    "tests.support.radio",
]
