"""Writing a report, and reading it back."""

from html.parser import HTMLParser

from tests.support import cli


class Page(HTMLParser):
    """`tables` and `figures` are by title: a table's rows of cells, and a figure's texts."""

    def __init__(self, path):
        super().__init__()
        self.path, self.tags, self.links, self.pieces = path, [], [], []
        self.tables, self.figures, self._open, self._title = {}, {}, [], None
        self.feed(path.read_text("utf-8"))
        self.text = " ".join(self.pieces)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self._open.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]
        if tag == "tr":
            self.tables.setdefault(self._title, []).append([])
        if tag in ("th", "td"):
            self.tables[self._title][-1].append("")

    def handle_endtag(self, tag):
        while self._open.pop() != tag:
            pass

    def handle_data(self, data):
        if not (data := data.strip("↑→ \n")) or "style" in self._open:
            return
        self.pieces.append(data)
        if self._open[-1] == "h3":
            self._title = data
        elif self._open[-1] in ("th", "td"):
            self.tables[self._title][-1][-1] += data
        elif "figure" in self._open:
            self.figures.setdefault(self._title, []).append(data)


def report(folder, *args):
    result = cli("train", *args, "--out", folder / "m.json", "--report", folder / "r.html")
    assert result.status == 0, result.err
    return Page(folder / "r.html")


def evaluation_report(folder, table, *args):
    """Of the model that `report` last wrote."""
    result = cli(
        "evaluate", table, "--model", folder / "m.json", *args, "--report", folder / "e.html"
    )
    assert result.status == 0, result.err
    return Page(folder / "e.html")
