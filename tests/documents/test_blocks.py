import pytest

from incident_memory.documents.blocks import Shape, blocks_of, unwrapped

DOCUMENT = """\
# heading

first<br>second
third <!-- hidden -->

- item
  wrapped

| column | b |
|---|---|
| cell | d |

```
code
```

<div>
<p>inside</p>
<p>further</p>
</div>
"""


@pytest.mark.parametrize(
    "word", ["heading", "first", "second", "third", "item", "wrapped", "column", "cell", "code", "inside", "further"]
)
def test_every_word_is_found_on_the_line_where_it_was_written(word):
    (block,) = [block for block in unwrapped(blocks_of(DOCUMENT)) if word in block.text]
    assert word in DOCUMENT.split("\n")[block.line_at(block.text.index(word)) - 1]


def test_a_comment_is_no_text():
    assert [block.text for block in blocks_of("shown <!-- hidden -->")] == ["shown"]


def test_text_beside_its_rendering_keeps_long_lines_and_indented_code():
    long, code = blocks_of(f"{'word ' * 2_000}end\n\n    # a comment", as_rendered=True)
    assert (long.text.endswith("end"), code.shape) == (True, Shape.CODE)


def test_html_nested_very_deeply_keeps_its_words():
    assert [block.text for block in blocks_of("<div>\n" * 2_000 + "inside")] == ["inside"]
