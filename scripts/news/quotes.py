"""Turn labels that quote their words into offsets, and refuse those that do not match.

    python scripts/news/quotes.py SENTENCES.jsonl ANSWERS.txt OUTPUT.jsonl

A line of the answers is an event of the numbered sentence, or a dash if it has none. The
factuality is `actual` unless it is given, and `#2` picks the second place where the words stand:

    1 arrest | Arrest negated | agent Police | patient the two men | place Paris#2
    2 -
"""

import re
import sys
from pathlib import Path
from typing import Any

import srsly
import typer

GUIDE = Path(__file__).parents[2] / "docs" / "news_guide.md"
FACTUALITIES = ("actual", "planned", "possible", "negated")
TYPES = re.findall(r"^\| [\w ]+ \| `([A-Z]\w+)` \|", GUIDE.read_text("utf8"), re.MULTILINE)
# For a trigger of any other type, of which only the details are wanted.
TYPES.append("Event")
ROLES = (
    *("agent", "patient", "source", "destination", "amount"),
    *("instrument", "title", "reason", "place", "time"),
)
# One character for another, so that offsets hold.
_PLAIN = str.maketrans("‘’“”–—\xa0\u2009\u202f", "''\"\"--   ")


def find_quote(text: str, quote: str) -> tuple[int, int]:
    words, number = re.fullmatch(r"(.*?)(?:#(\d+))?", quote.strip()).groups()
    pattern = rf"(?<!\w){re.escape(words.translate(_PLAIN))}(?!\w)"
    places = [match.span() for match in re.finditer(pattern, text.translate(_PLAIN))]
    if not words or not 1 <= int(number or 1) <= len(places):
        raise ValueError(f"{quote!r} is not in the sentence as whole words")
    if len(places) > 1 and not number:
        raise ValueError(f"{words!r} stands {len(places)} times: add #1, #2...")
    return places[int(number or 1) - 1]


def parse_event(text: str, answer: str) -> dict[str, Any]:
    trigger, kind, *parts = answer.split(" | ")
    start, end = find_quote(text, trigger)
    label, _, factuality = kind.strip().partition(" ")
    if label not in TYPES or (factuality := factuality or "actual") not in FACTUALITIES:
        raise ValueError(f"{kind!r} is not a type, or a type and a factuality")
    arguments = set()
    for part in parts:
        role, _, quote = part.strip().partition(" ")
        if role not in ROLES:
            raise ValueError(f"{role!r} is not a role")
        first, last = find_quote(text, quote)
        if first < end and start < last:
            raise ValueError(f"the argument {quote!r} holds its own trigger")
        arguments.add((first, last, role))
    return {
        **{"start": start, "end": end, "label": label, "factuality": factuality},
        "arguments": [{"start": a, "end": b, "role": role} for a, b, role in sorted(arguments)],
    }


def parse_answers(texts: list[str], lines: list[str]) -> tuple[list[list[dict]], list[str]]:
    """Each sentence's events, and what is wrong with the answers."""
    events: list[list[dict]] = [[] for _ in texts]
    answered, problems = set(), []
    for line in filter(str.strip, lines):
        number, _, answer = line.strip().partition(" ")
        try:
            if not 1 <= int(number) <= len(texts):
                raise ValueError("there is no such sentence")
            answered.add(index := int(number) - 1)
            if answer != "-":
                new = parse_event(texts[index], answer)
                if any(e["start"] < new["end"] and new["start"] < e["end"] for e in events[index]):
                    raise ValueError("the trigger overlaps another")
                events[index].append(new)
        except ValueError as error:
            problems.append(f"{line.strip()}\n    {error}")
    if missing := [index + 1 for index in range(len(texts)) if index not in answered]:
        problems.append(f"No answer for {missing}")
    return [sorted(own, key=lambda event: event["start"]) for own in events], problems


def main(sentences: Path, answers: Path, output: Path) -> None:
    records = list(srsly.read_jsonl(sentences))
    lines = answers.read_text("utf8").splitlines()
    events, problems = parse_answers([record["text"] for record in records], lines)
    if problems:
        sys.exit("\n".join(problems))
    srsly.write_jsonl(output, ({**r, "spans": e} for r, e in zip(records, events, strict=True)))
    print(f"{len(records)} sentences, {sum(map(len, events))} events")


if __name__ == "__main__":
    typer.run(main)
