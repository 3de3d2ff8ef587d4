"""The patterns that new models read log lines by. They apply to shapes, in which every value is `0`."""

import re

from cluseq_cli.tokenizing.log_messages import Outlining, Patterns

_MONTH = (
    "(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:tember)?"
    "|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
_WEEKDAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day)"
_DATE_WORD = rf"(?:{_MONTH}|{_WEEKDAY})(?=,? +(?:0|{_MONTH}))"
_ZONE = r"(?:[AP]M|UTC|GMT|[A-Z]{1,2}[SDE]T(?<!GET|SET)(?<!TEST|POST|LOST|HOST|LAST|LIST))\b"
_LEVELS = "trace debug verbose info information notice warn warning err error severe crit critical fatal"
_LOUD_LEVEL = f"(?:{'|'.join(_LEVELS.upper().split())}|DBG|INF|WRN|FINE|FINER|FINEST|EMERG)"
_ANY_LEVEL = f"(?i:{'|'.join(_LEVELS.split())})"

# The fields of a header.
_STAMP = rf"(?:<0>|\[ *(?={_DATE_WORD}|0)[^\]]{{0,60}}\]|0|{_DATE_WORD})"
_TIME = rf"{_STAMP}(?>(?:[ \t,:]*+(?:0|{_DATE_WORD}|{_ZONE}))*)"
_GROUP = r"(?:\[(?>(?:[^\[\]]++|\[[^\[\]]*+\])*)\]|\{[\w.:-]++\})"  # a thread, a request or a level
_LOGGER = r"[\w$]++(?>(?:\.[\w$]++)+)(?<!Exception)(?<!Error)"
_PROCESS = r"(?:[^\s:\[]++\[0\](?: \([^)]*+\))?|kernel):"
_HOST_AND_TAG = rf"(?![A-Z][a-z]+ )[^\s:]++ (?:\w++\.{_ANY_LEVEL} )?\S+:(?= )"
# A record that starts with its number may name its source in plain words, before its time.
_NUMBERED = re.compile(r"0 (?:[a-z0][\w.-]*+ ){1,5}1 (?=.*[^\W\d])")
_MONTH_STAMP = rf"(?:\S++ ){{0,4}}?(?:<0>)?{_MONTH} +0 0:0:0 (?:0 (?=\S+ \S+:))?"
# Headers of the standard forms, which may name a host and a program in plain words.
_ENVELOPE = "|".join(
    [
        rf"{_MONTH_STAMP}(?:(?:[^\s:\[]++ ){{1,3}}{_PROCESS}|{_HOST_AND_TAG})",  # RFC 3164
        rf"<0>0 0\S*+(?: \S++){{4}} (?:-|(?>(?:{_GROUP})+))",  # RFC 5424
        rf"0:0:0:0 {_HOST_AND_TAG}",  # an RFC 3339 time with its offset
        rf"{_TIME} (?:[^\s:]++ )?{_PROCESS}",
        r"0:0:0(?::0)? std(?:out|err) [FP](?= )",  # a container's stream
        rf"0:[A-Z] {_TIME} [-*#.](?= )",  # a process with its role, and a mark for the level
        rf"(?:{_TIME} +[VDIWEF] |(?:{_TIME} +)?[VDIWEF]/)[^:]{{1,40}}:",  # a letter for the level, and a tag
        r'\S++ \S++ \S++ \[0:0:0:0 0\](?= ")',  # the common log format
    ]
)
# Before its level a header holds no prose: names in capitals, and at most one other name.
_BEFORE_LEVEL = (
    rf"(?>(?:[ \t,:|@-]++|0|{_DATE_WORD}|{_GROUP}|(?!{_LOUD_LEVEL}\b)[A-Z_]{{2,}}+\b|[A-Z](?=, \[))*)"
)
_LEVEL = (
    rf"(?:{_BEFORE_LEVEL}(?:\w*Thread )?(?:[a-z][\w.@-]*+{_BEFORE_LEVEL})??{_LOUD_LEVEL}\b(?::[\w.]++:)?"
    rf"|{_TIME}[ \t,|-]*+{_ANY_LEVEL}(?=[:|\t]|  | [-|\[])"
    rf"|{_TIME} +(?:info|debug|warn)(?= )|{_ANY_LEVEL}[\t,]{_TIME}|[\[<]{_ANY_LEVEL} *[\]>])"
)
_LATE_FIELD = (
    rf"[ \t,:]*+(?:{_GROUP}|\([^()\s]*+\)|-++(?= )|\||(?<=\|) *+[^\s|]++ *+(?=\|)"
    r"|0(?>(?:[:#]0)*)(?=:| +[-|\[*])|\*0|[\w/.-]++:0[\]\t]"
    r"|(?<=\] )\([\w -]++\)(?= )|(?<=\] )0 0:0:0(?:,0)?|<0>(?= [^\W0])|[\w.:<>-]++(?= - )"
    rf"|{_LOGGER}(?::0|\(0\))?(?=:| +[-:|\[*]| [A-Z][a-z])|(?<=-- )\w++(?=:)"
    r"|(?<=  )\w++(?=   )|[^\s@]*+@\S*+(?= [A-Z]++:))"  # a padded column; user@database
)
_HEADER = re.compile(
    rf"\s*+(?P<envelope>{_ENVELOPE}|)(?: *+(?:{_LEVEL}|{_TIME})(?>(?:{_LATE_FIELD})*))?[ \t,:]*+"
)

# In a record of named fields these hold the message, and those after them say what happened too.
_MESSAGE_KEYS = "msg|message|event|log|text|short_message|textPayload|@mt?"
KIND_KEY = re.compile(rf"(?i)(?:^|[\W_])(?:{_MESSAGE_KEYS}|action|op|operation|type|kind|method)\W*$")
_FIELDS = re.compile(r'\{\s*"|(?:"[^"]++" )?[\w.]+=|"[^"]++"$')
_QUOTED = r'"((?>(?:[^"\\]++|\\.)*))"'
_MESSAGE_FIELD = re.compile(
    rf'(?i)(?<![\w.-])(?:({_MESSAGE_KEYS})(?:=|" ?: ?)|^(?=")){_QUOTED}|(?<![\w.-])msg=(\w++)(?= \w++=|$)'
)
_BARE_VALUE = r"""[^\s,;=(){}\[\]<>"']++(?:\{[^{}]*+\}|(?![=({\[]))|<[^\s<>]*+>|(?=[,;]| \w+=| ?$)"""
_WORD = r"[A-Za-z_][A-Za-z_.-]*+"
_ARRAY = r"\[[^\[\]{}=]*+\]"
_FIELD_VALUE = re.compile(
    rf"""(=|" ?: ?|, \w++: (?=")|, ?\w++: ?(?={_WORD}(?:, ?\w++:|(?<!ed)(?:[>}}]|$)))"""
    rf"""|(?<=\w):(?={_WORD}, ?\w++:))"""
    rf"""(?:{_QUOTED}|'[^'\s]*+'|{_ARRAY}|(?<==)(?:{_BARE_VALUE})|(?:(?<=\w: )|(?<=\w:)){_WORD})"""
)

_HEX = "(?:0|[a-fA-F]{1,4})"
_HOST = r"[a-z][a-z_-]*+(?:[.@][a-z][a-z_-]*+)"
_LISTED = r"""['"]?[\w./-]++['"]?"""
_WORDY_VALUE = re.compile(
    rf"(?<![\w.$@/-])(?:{_DATE_WORD}|(?:https?|s?ftp|wss?|file|[A-Z]):0|\.\.?/[\w.-]++|{_HEX}(?>(?:::?{_HEX}){{3,}})"
    rf"|(?<=.)(?>{_HOST}{{2,}})|(?>{_HOST}+)(?=:0)|(?<=0 \()(?>{_HOST}+)|[a-f]{{7,}}+|[A-F]{{7,}}+"
    r'|(?<= ")(?:-|0 [^"]++)(?=")|(?<=0 )-(?= ")'
    rf"|(?<=\[){_LISTED}(?>(?:, ?{_LISTED})+)(?=\])|[\w.-]++/[\w-]*+(?>(?:\.\w++)+)|'[^'\s]*+'@'[^'\s]*+'"
    r"|(?<=[ \[])::(?:ffff:)?0|[A-Z][\w-]*+\\[\w.$-]++|localhost|[Tt]rue|[Ff]alse|null)(?![\w$@/-]|\.\w)"
)
_UNIT = rf"(?: ?(?:[KMGTk]i?B|B|bytes?|[mnuµ]?s|secs?|seconds?|mins?|minutes?|hours?|{_ZONE})\b(?!=))?"
_ITEM = rf"""0{_UNIT}(?:[?&][^\s"')\]}}]*[\w=])?"""
_BETWEEN = r"[ ,:;|*#.+-]*+"
_RUN = re.compile(
    rf"(?:<(?=0 ))?{_ITEM}(?>(?:{_BETWEEN}(?:{_ITEM}|[(\[](?>(?:{_BETWEEN}{_ITEM})*){_BETWEEN}[)\]]))*)"
)
# A word that is glued to a value, with another value after it, qualifies the first: `0:all 0`, `0|main|0`.
_QUALIFIER = re.compile(r"(?<=0)[:|][a-z]++(?=[ |](?:\(?0|<))")
# A structured logger writes a sentence and then its fields, of which all but the first may be optional.
_ATTACHED_FIELDS = re.compile(
    r"""([^={;]*?[\w.:] (?:[\w.-]++=[^\s,]*+|\{ ?"\w++": ?[^,{}]++))"""
    r"""((?>(?: [\w.-]++=[^\s,]*+)*)|(?:, ?".*)?\})"""
)
_ATTACHED_VALUE = re.compile(r' [\w.-]++=0?(?= |$)|, ?"\w++": ?0')
_REPEATED_ITEM = re.compile(r"( [^ 0]{1,40}+ ?0)\1+")

# Scripts written without spaces make words of their own, so that a name among them stands apart.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_MARKS = r"""!"#&'()*,.:;<=>?\[\\\]^`{|}""" + "\u2010-\u2027\u3000-\u303f\uff01-\uff0f\uff1a-\uff1f"
_PART = f"[^ 0{_MARKS}{_UNSPACED}]++"
_PUNCTUATION = re.compile(f" ?[{_MARKS}][ {_MARKS}]*+")
_TOKEN = re.compile(rf"{_PART}(?>(?:[.']{_PART})*)|0|{_PUNCTUATION.pattern}|[{_UNSPACED}]++")


PATTERNS = Patterns(
    most_tokens=160,
    most_characters=8000,
    key_characters=16,
    numbered=_NUMBERED,
    header=_HEADER,
    fields=_FIELDS,
    message_field=_MESSAGE_FIELD,
    kind_key=KIND_KEY,
    field_value=_FIELD_VALUE,
    wordy_value=_WORDY_VALUE,
    run=_RUN,
    token=_TOKEN,
)
OUTLINING = Outlining(_PUNCTUATION, _RUN, _QUALIFIER, _ATTACHED_FIELDS, _ATTACHED_VALUE, _REPEATED_ITEM)
