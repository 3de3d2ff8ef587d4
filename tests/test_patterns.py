"""Before 3.11.5, and so in Debian 12, Python matches `(?:ab)*+` wrongly. `(?>(?:ab)*)` means the same."""

import pkgutil
import re
from importlib import import_module
from re import _constants, _parser

import cluseq_cli


def possessive_groups(parsed):
    if isinstance(parsed, tuple) and parsed and parsed[0] is _constants.POSSESSIVE_REPEAT:
        body = parsed[1][2]
        if len(body) > 1 or body[0][0].name not in {"LITERAL", "NOT_LITERAL", "ANY", "IN"}:
            return 1
    is_nested = isinstance(parsed, tuple | list | _parser.SubPattern)
    return sum(map(possessive_groups, parsed)) if is_nested else 0


def test_no_group_is_repeated_possessively():
    assert [possessive_groups(_parser.parse(text)) for text in ("x|(a(?:bc)*+)", "[ab]++(?>c*)")] == [1, 0]
    names = [module.name for module in pkgutil.walk_packages(cluseq_cli.__path__, "cluseq_cli.")]
    values = [value for name in names if "__" not in name for value in vars(import_module(name)).values()]
    values += [inner for value in values if isinstance(value, dict) for inner in value.values()]
    patterns = [value.pattern for value in values if isinstance(value, re.Pattern)]
    assert len(patterns) > 30
    assert [pattern for pattern in patterns if possessive_groups(_parser.parse(pattern))] == []
