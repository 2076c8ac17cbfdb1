pytest_plugins = [
    "tests.support.beet",
    "tests.support.library",
    "tests.support.radio",
    "tests.support.trouble",
]
