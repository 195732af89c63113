"""What a line such as `Release like this:` introduces in a log, where the outline alone gives it too much or little."""

from contextguard.facts.markdown import Block, Outline


def outline_of_log(text: str) -> Outline:
    """A lead-in heads the one list, table or code block after it. A quotation stands under the line before it."""
    outline = Outline(text)
    previous: Block | None = None
    for block in outline.blocks:
        lead = block.parent
        if lead and lead.kind == "prose" and block.kind != "marker" and block is not lead.children[0]:
            is_same_list = block.kind == lead.children[0].kind and block.kind != "table"
            if not is_same_list and lead.is_lead_in:
                for each in lead.children[lead.children.index(block) :]:
                    _move(each, lead.parent)
        is_quoted = block.kind == "prose" and outline.lines[block.start].lstrip().startswith(">")
        is_next = previous and previous.kind in ("bullet", "prose") and block.start <= previous.end + 1
        if previous and is_next and (is_quoted or (block.kind in ("fence", "table") and previous.is_lead_in)):
            is_continued = is_quoted and outline.lines[previous.start].lstrip().startswith(">")
            _move(block, previous.parent if is_continued else previous)
        previous = block
    return outline


def _move(block: Block, parent: Block | None) -> None:
    if block.parent is not parent:
        if block.parent:
            block.parent.children.remove(block)
        if parent:
            parent.children.append(block)
        block.parent = parent
