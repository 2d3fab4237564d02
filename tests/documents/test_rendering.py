import pytest
from bs4 import BeautifulSoup

from incident_memory.documents.rendering import html_document, markdown_to_html


def soup(markdown):
    return BeautifulSoup(markdown_to_html(markdown), "html.parser")


@pytest.mark.parametrize(
    "markdown",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "[x](javascript:alert(1))",
        "[x](JaVa&#115;cript:alert(1))",
        "<vbscript:x>",
        "[x](data:image/png;base64,AAAA)",
        "![x](file:///tmp/x)",
    ],
)
def test_markup_that_could_act_stays_text(markdown):
    assert [tag.name for tag in soup(markdown).find_all()] == ["p"]


def test_an_image_becomes_a_link_and_loads_nothing():
    page = soup('![a "graph"](https://x.test/g.png) [![badge](https://x.test/b.png)](/runbooks/RB-1)')
    assert [(tag.name, tag["href"], tag.text) for tag in page.p.find_all()] == [
        ("a", "https://x.test/g.png", 'a "graph"'),
        ("a", "/runbooks/RB-1", "badge"),
    ]


def test_a_whole_page_has_its_title_as_text_and_renders_tables():
    page = BeautifulSoup(html_document("| a |\n|-|\n| b |", "</title><b>"), "html.parser")
    assert (page.title.text, page.td.text) == ("</title><b>", "b")
