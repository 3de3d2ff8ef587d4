"""The text that a reader of an HTML or Markdown page sees, with a blank line between blocks."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from cluseq_cli.core import limits
from cluseq_cli.core.errors import CluseqError

_UNSEEN = (
    "script, style, template, noscript, svg, iframe, object, canvas, audio, video, select, datalist, "
    "[hidden], [style*='display:none' i], [style*='display: none' i]"
)
_FURNITURE = (
    "nav, footer, aside, button, dialog, "
    "[role=navigation], [role=banner], [role=contentinfo], [role=complementary], [role=search], [role=menu]"
)
_BLOCKS = (
    "address, article, blockquote, br, caption, center, dd, details, div, dl, dt, fieldset, figcaption, "
    "figure, form, h1, h2, h3, h4, h5, h6, header, hr, legend, li, main, ol, p, pre, section, summary, "
    "table, td, th, tr, ul"
)
_BLOCK_END = "\u2029"
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(.*?)\n\1[ \t]*\n", re.DOTALL)
_TITLE_ENTRY = re.compile(r"""^title *[:=] *(.*)""", re.MULTILINE)
# Only these nest without end: the parser closes a paragraph or a cell when the next one opens.
_NESTING_TAG = re.compile(
    rb"<(/?)(?:article|aside|blockquote|center|div|dl|fieldset|figure|footer|header|main|nav|ol|section|ul)[\s>]",
    re.IGNORECASE,
)


class Page(NamedTuple):
    title: str
    text: str
    markup: str


def html_page(markup: str | bytes, place: str) -> Page:
    """Bytes are decoded by the parser, in the charset that the page declares, or else as UTF-8."""
    source = markup if isinstance(markup, bytes) else markup.encode(errors="replace")
    _check_nesting(source, place)
    tree = LexborHTMLParser(source, encoding=isinstance(markup, bytes))
    title = tree.css_first("head > title")
    page = Page(
        " ".join(title.text().split()) if title else "",
        _visible_text(tree.body) if tree.body else "",
        tree.raw_html.decode(errors="surrogateescape"),
    )
    if isinstance(markup, bytes) and "\ufffd" in page.title + page.text and not _spells_replacement(source):
        raise CluseqError(f"{place}: not valid in the charset that it declares, or in UTF-8; give --encoding")
    return page


def markdown_page(markup: str, place: str) -> Page:
    from markdown_it import MarkdownIt

    front = _FRONT_MATTER.match(markup)
    title = _TITLE_ENTRY.search(front[2]) if front else None
    body = markup[front.end() if front else 0 :].replace("\0", "")  # the parser would show a NUL as U+FFFD
    html = MarkdownIt("commonmark").enable("table").render(body)
    return Page(title[1].strip(" \t\"'") if title else "", html_page(f"<body>{html}", place).text, markup)


def _visible_text(body: LexborNode) -> str:
    for node in body.css(f"{_BLOCKS}, {_FURNITURE}"):
        node.insert_before(_BLOCK_END)
        node.insert_after(_BLOCK_END)
    for node in reversed(body.css(f"{_UNSEEN}, {_FURNITURE}")):  # children go before their parents
        if node.tag != "body":  # a script would have shown it
            node.decompose()
    blocks = (" ".join(block.split()) for block in body.text().split(_BLOCK_END))
    return "\n\n".join(filter(None, blocks))


def _check_nesting(source: bytes, place: str) -> None:
    """The parser's time grows with the square of the depth."""
    depth = 0
    for closes in _NESTING_TAG.findall(source) if source.count(b"<") > limits.HTML_NESTING else ():
        depth = max(depth - 1, 0) if closes else depth + 1
        if depth > limits.HTML_NESTING:
            raise CluseqError(f"{place}: the HTML is nested deeper than the limit of {limits.HTML_NESTING:,}")


def _spells_replacement(source: bytes) -> bool:
    """The parser marks a bad byte with U+FFFD, but a page may also hold that character itself."""
    return bool(re.search(rb"\xef\xbf\xbd|&#(?:x0*fffd|65533|x?0+);", source, re.IGNORECASE))
