from cooee.web.server import PAGE


def test_the_page_names_each_of_its_files_so_that_the_worker_keeps_them():
    page = (PAGE / "index.html").read_text()
    files = [str(it.relative_to(PAGE)) for it in PAGE.rglob("*") if it.suffix in (".js", ".css")]
    assert {name for name in files if f'"{name}"' not in page} == {"sw.js", "net/records.js"}
