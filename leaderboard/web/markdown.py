"""What organisers write in Markdown, as HTML that is safe and loads nothing."""

from itertools import pairwise

from markdown_it import MarkdownIt
from markupsafe import Markup

# This preset escapes raw HTML. Without its image rule, a picture becomes a link to it.
_MARKDOWN = MarkdownIt("js-default").disable("image")


def render_markdown(source: str | None) -> Markup:
    tokens = _MARKDOWN.parse(source or "")
    for token in tokens:
        # The page has its own title, and the content security policy refuses aligned cells.
        if token.tag == "h1":
            token.tag = "h2"
        if token.attrs.pop("style", None) == "text-align:right":
            token.attrs["class"] = "number"
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def first_paragraph(source: str | None) -> str:
    """As plain text."""
    tokens = _MARKDOWN.parse(source or "")
    for opening, inline in pairwise(tokens):
        if opening.type == "paragraph_open":
            return Markup(_MARKDOWN.renderInline(inline.content)).striptags()
    return ""
