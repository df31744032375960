"""The headings of a person's custom instructions, and what stands under them."""

import re

from memline.text.paste_marks import LIST_ITEM

_SAMPLE = re.compile(r"\b(?:examples?|samples?|e\.g)\b|示例|例如|例子", re.IGNORECASE)


def heading_over(text: str, start: int) -> str:
    """`Use emojis` means its opposite under `Never:`. A title reaches to the next, and a lead-in to a gap."""
    title = lead_in = ""
    begun = False
    for line, following in _lines(text)[: text.count("\n", 0, start)]:
        if line.startswith("#"):
            title, lead_in = line, ""
        elif _leads_in(line, following):
            lead_in, begun = line, False
        elif line:
            begun = True
        elif begun:
            lead_in = ""
    return " ".join(each.strip("#*-:： ") + ":" for each in (title, lead_in) if each)


def instructs(text: str, start: int) -> bool:
    """Whether the sentence there is meant, as a heading or an example is not."""
    line, following = _lines(text)[text.count("\n", 0, start)]
    ends_the_line = not re.search(r"[.!?。！？]", text[start:].partition("\n")[0])
    return not (_leads_in(line, following) and ends_the_line) and not _SAMPLE.search(
        heading_over(text, start)
    )


def _lines(text: str) -> list[tuple[str, str]]:
    lines = [each.strip() for each in text.split("\n")]
    return list(zip(lines, [*lines[1:], ""], strict=True))


def _leads_in(line: str, following: str) -> bool:
    bare = line and line[-1] not in ".!?。！？" and not LIST_ITEM.match(line)
    return line.rstrip("*").endswith((":", "：")) or bool(bare and LIST_ITEM.match(following))
