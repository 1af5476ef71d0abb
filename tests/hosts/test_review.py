from tests.support.reviewing import AFTER, Reviewed


def test_a_hosts_change_is_read_and_commented_on_and_a_shell_opens_there(cooee, box, joined):
    it = Reviewed(box)
    it.write({"app.py": AFTER})
    assert '+    return "<b>[five]"' in cooee("diff", "box/work")
    cooee.terminal("diff", "box/work").shows('18 +     return "<b>[five]"')
    cooee("comment", "box/work", "--on", "app.py:18", "Use a number", "--send")
    assert it.prompt().endswith('[five]"\n```\nUse a number')
    assert cooee("path", "box/work").strip() == str(it.folder)
    shell = cooee.terminal("path", "--shell", "box/work")
    shell.shows("A shell in")
    shell.type("touch from-shell; exit 7\r")
    assert shell.exit_status() == 7 and (it.folder / "from-shell").exists()
