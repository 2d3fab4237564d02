import pytest

from incident_memory.documents.names import Names
from incident_memory.model.postmortem import Section
from incident_memory.postmortems.document import question, read_parts, section_text, with_section

NAMES = Names({})


def content(markdown, section):
    return [block.text for part in read_parts(markdown, NAMES) if section in part.sections for block in part.content]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("form", ["## {}\n\n{}", "{}\n---\n{}", "**{}**\n\n{}", "**{}:** {}", "{}: {}"])
def test_replacing_a_section_leaves_the_others_as_they_were(form, newline):
    sections = {"Summary": "It broke.", "Impact": "Old words.", "Root cause": "A typo."}
    text = "---\nowner: sre\n---\n# Checkout\n\n" + "\n\n".join(form.format(*pair) for pair in sections.items())
    markdown = text.replace("\n", newline)
    assert section_text(markdown, Section.IMPACT, NAMES) == "Old words."
    changed = with_section(markdown, Section.IMPACT, "New words.\n\nAnd more.", NAMES)
    assert [content(changed, section) for section in (Section.SUMMARY, Section.IMPACT, Section.ROOT_CAUSE)] == [
        ["It broke."],
        ["New words.", "And more."],
        ["A typo."],
    ]


def test_a_section_goes_on_after_another_inside_it():
    markdown = "## Summary\n\nIt broke.\n\n### Impact\n\nOld.\n\n### Details\n\nTwice.\n"
    changed = with_section(markdown, Section.IMPACT, "New.", NAMES)
    assert (content(changed, Section.SUMMARY), content(changed, Section.IMPACT)) == (["It broke.", "Twice."], ["New."])


def test_a_label_is_plain_text_where_its_section_has_a_heading():
    markdown = "## Impact\n\n- **Root cause** - see below\n\n## Root cause\n\n- Fix: none was needed\n"
    assert content(markdown, Section.IMPACT) == ["Root cause - see below"]
    assert content(markdown, Section.ROOT_CAUSE) == ["Fix: none was needed"]


def test_a_question_does_not_end_a_labelled_section():
    assert content(f"**Root cause**\n{question('Is this all?')}\nA typo.", Section.ROOT_CAUSE) == ["A typo."]


def test_a_section_in_a_table_is_read_but_never_rewritten_there():
    markdown = "| Field | Value |\n|-|-|\n| Impact | Old. |\n| Root cause | A typo. |\n"
    changed = with_section(markdown, Section.IMPACT, "New.", NAMES)
    assert content(markdown, Section.IMPACT) == ["Old."]
    assert (changed.startswith(markdown), content(changed, Section.IMPACT)) == (True, ["New."])
