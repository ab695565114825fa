"""What organisers write in Markdown, as HTML that is safe and loads nothing."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup


def _render_image(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    """One that came with the benchmark is shown. Any other becomes a link to it."""
    address = str(tokens[at].attrs["src"])
    text = renderer.renderInlineAsText(tokens[at].children, options, env)
    if url := env.get("images", {}).get(unquote(address)):
        return str(Markup('<img src="{}" alt="{}">').format(url, text))
    return str(Markup('<a href="{}">{}</a>').format(address, text or address))


_MARKDOWN = MarkdownIt("js-default")  # This preset escapes raw HTML.
_MARKDOWN.add_render_rule("image", _render_image)


def render_markdown(source: str | None, images: Mapping[str, str] | None = None) -> Markup:
    tokens = _MARKDOWN.parse(source or "")
    for token in tokens:
        # The page has its own title, and the content security policy refuses aligned cells.
        if token.tag == "h1":
            token.tag = "h2"
        if token.attrs.pop("style", None) == "text-align:right":
            token.attrs["class"] = "number"
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {"images": images or {}}))


def first_paragraph(source: str | None) -> str:
    """As plain text."""
    tokens = _MARKDOWN.parse(source or "")
    for opening, inline in pairwise(tokens):
        if opening.type == "paragraph_open":
            return Markup(_MARKDOWN.renderInline(inline.content)).striptags()
    return ""
