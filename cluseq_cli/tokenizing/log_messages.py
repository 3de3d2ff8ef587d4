"""From the shape of a log line to the tokens of its message.

In a shape every value is `0`, except that a Unix time is `1`. No other digit is left.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cluseq_cli.core.corpus import distinct
from cluseq_cli.tokenizing.vocabulary import Numbered

VALUE, UNIX_TIME = "0", "1"
PHRASE = VALUE * 2  # in every alphabet but in no message: templates have it for a value of several words
LETTER = re.compile(r"[^\W\d_]")


@dataclass(frozen=True)
class Patterns:
    # What tells messages apart comes early, and these two keep the work on a huge record small.
    most_tokens: int
    most_characters: int
    key_characters: int  # enough of a field's name to tell what it holds
    numbered: re.Pattern[str]  # a record's number and source, up to its Unix time
    header: re.Pattern[str]  # its group `envelope` is the part that a standard prescribes
    fields: re.Pattern[str]  # the start of a record of named fields
    message_field: re.Pattern[str]  # groups: the key, a quoted message, a bare one
    kind_key: re.Pattern[str]  # the name of a field that says what happened
    field_value: re.Pattern[str]  # groups: what ends the key, and a quoted value
    wordy_value: re.Pattern[str]  # a value without a digit
    run: re.Pattern[str]  # several values that count as one
    token: re.Pattern[str]

    def numbered_messages(self, shapes: Iterable[bytes]) -> tuple[Numbered, np.ndarray]:
        """Return the tokens of the distinct messages, and which of those each shape holds."""
        messages, message_of_shape = distinct(self.message_of(shape.decode()) for shape in shapes)
        numbered = Numbered.of(map(self.tokens_of, messages))
        return numbered._replace(tokens=[*numbered.tokens, PHRASE]), message_of_shape

    def message_of(self, shape: str) -> str:
        """Drop the header, and the lines below the first (a stack trace), unless no word would be left."""
        shape = shape[: self.most_characters].replace("\N{NO-BREAK SPACE}", " ")
        if UNIX_TIME in shape and (numbered := self.numbered.match(shape)):
            shape = f"{VALUE} {shape[numbered.end() :]}"
        first_line, _, below = shape.replace(UNIX_TIME, VALUE).partition("\n")
        message = self._without_header(first_line)
        if not LETTER.search(message):
            message = (
                f"{message} {below}" if below else self._without_header(first_line, "envelope") or first_line
            )
        message = " ".join(message.split())
        if self.fields.match(message):
            named = self._named_message(message)
            if LETTER.search(named):
                return " ".join(named.removesuffix("\\n").replace('\\"', '"').split())
        return message

    def tokens_of(self, message: str) -> list[str]:
        """Split a message into words, values, and punctuation with the spaces around it."""
        if "=" in message or '"' in message or ", " in message:
            message = self.field_value.sub(self._mask_field, message)
        message = self.run.sub(VALUE, self.wordy_value.sub(VALUE, message))
        return self.token.findall(message)[: self.most_tokens] or [VALUE]

    def _without_header(self, line: str, part: str | int = 0) -> str:
        header = self.header.match(line)
        return line[header.end(part) :] if header else line

    def _named_message(self, record: str) -> str:
        """Return the name of a record's event and its message. Any further text is a detail."""
        texts: dict[str, str] = {}
        for key, quoted, bare in self.message_field.findall(record):
            texts.setdefault(key.lower() or "msg", self._without_header(quoted or bare))
        event = texts.pop("event", "")
        return f"{event} {texts.get('msg') or texts.get('message') or next(iter(texts.values()), '')}"

    def _mask_field(self, field: re.Match[str]) -> str:
        key = field.string[max(field.start() - self.key_characters, 0) : field.end(1)]
        # Where there is nothing but fields, a phrase may be the message under a name not known here.
        # Not so a product with its version and details, such as a browser.
        quoted = field[2] or ""
        is_phrase = " " in quoted and not quoted.startswith(f"{VALUE} (") and self.fields.match(field.string)
        return field[0] if is_phrase or self.kind_key.search(key) else field[1] + VALUE


@dataclass(frozen=True)
class Outlining:
    punctuation: re.Pattern[str]
    run: re.Pattern[str]
    qualifier: re.Pattern[str]
    attached_fields: re.Pattern[str]  # groups: a sentence with its first field, and the other fields
    attached_value: re.Pattern[str]
    repeated_item: re.Pattern[str]  # group: the item

    def outline_of(self, template: str) -> str:
        """Reduce a template, written with values for slots, to what the form of the values leaves alone.

        A value at the start goes, as a header would.
        """
        outline = self.run.sub(VALUE, self.qualifier.sub("", template).replace("[]", f"[{VALUE}]"))
        if ("=" in outline or "{" in outline) and (fields := self.attached_fields.fullmatch(outline)):
            outline = fields[1] + self.attached_value.sub("", fields[2])
        return self.repeated_item.sub(r"\1", outline).removeprefix(f"{VALUE} ")

    def is_punctuation(self, token: str) -> bool:
        return bool(self.punctuation.match(token))
