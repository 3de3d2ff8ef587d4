"""The charset that a page or a message declares for itself."""

import webencodings

_WIDER = {"gbk": "gb18030"}  # as the web's Encoding Standard decodes it


def decoded(content: bytes, label: str | None, otherwise: str) -> str:
    """Read a label as browsers do: to them "iso-8859-1" is windows-1252. An unknown one says nothing."""
    declared = webencodings.lookup(label) if label else None
    if not declared or declared.name == "replacement":
        return content.decode(otherwise)
    return webencodings.decode(
        content, webencodings.lookup(_WIDER.get(declared.name, declared.name)), "strict"
    )[0]
