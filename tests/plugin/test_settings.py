def test_a_wrong_value_leaves_other_commands_alone(beet):
    beet.configure(timbre={"threads": "many"})
    assert "timbre" in beet("version").stdout
    assert beet("ls").stderr == ""
