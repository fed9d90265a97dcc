"""Label Studio's JSON, with one task a record, and JSON-MIN, with one annotation a record."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ...data.document import Document, Record
from ...errors import EventDetError
from ..fields import find_field, from_fields
from ..gold.draft import Draft, Link, Mention, make_mention, missing
from ..options import ReadOptions

_TASK_KEYS = ("annotations", "completions", "predictions")
_BOOKKEEPING = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_NOT_ANNOTATED = "cancelled or not yet annotated in Label Studio"
_REGION_KEYS = ("start", "end", "text", "score")
_FILE_ADDRESS = re.compile(r"/data/\S+|(s3|gs|azure-blob)://\S+|https?://\S+\.txt(\?\S*)?")


def matches(record: Record, options: ReadOptions) -> bool:
    if not options.labelled:
        return _is_task(record) and options.text_field == ReadOptions.text_field
    is_minimal = {"annotation_id", "lead_time"} <= record.keys()
    return _is_task(record) or is_minimal or any(map(_has_labelled_regions, record.values()))


def parse(record: Record, place: str, options: ReadOptions) -> Iterator[Draft]:
    if not _is_task(record):
        yield _minimal(record, place, options)
        return
    annotations = record.get("annotations") or record.get("completions") or []
    done = [a for a in annotations if not (a.get("was_cancelled") or a.get("skipped"))]
    if done or not options.labelled:
        drafts = _annotated(record, done, place, options)
    else:
        drafts = [Draft("", place, rejected=_NOT_ANNOTATED)]
    drafts[0].unread["cancelled annotations"] += len(annotations) - len(done)
    for name in ("predictions", "drafts"):
        drafts[0].unread[name] += len(record.get(name) or ())
    yield from drafts


def _annotated(task: Record, done: list[Record], place: str, options: ReadOptions) -> list[Draft]:
    results = [result for annotation in done for result in annotation["result"] or ()]
    own_id = {"id": task["id"]} if "id" in task else {}
    document = _document(own_id | task["data"], results, place, options)
    if not options.labelled:
        return [Draft(**vars(document))]
    drafts = [_draft(document, annotation["result"] or []) for annotation in done]
    for draft, annotation in zip(drafts, done, strict=True):
        draft.is_final = bool(annotation.get("ground_truth"))
        if len(done) > 1:
            draft.place = f"{place} (annotation {annotation.get('id')})"
    return drafts


def _minimal(record: Record, place: str, options: ReadOptions) -> Draft:
    controls = {name: value for name, value in record.items() if _has_regions(value)}
    data = {name: v for name, v in record.items() if name not in (*controls, *_BOOKKEEPING)}
    results = [
        {"from_name": name, "value": value} for name, values in controls.items() for value in values
    ]
    draft = _draft(_document(data, results, place, options), results)
    draft.links = None  # this export leaves relations out
    if not controls and not record.get("annotation_id"):
        draft.rejected = _NOT_ANNOTATED
    return draft


def _document(data: Record, results: list[Record], place: str, options: ReadOptions) -> Document:
    regions = [result for result in results if "start" in (result.get("value") or {})]
    name = options.text_field.removeprefix("data.")
    if options.text_field == ReadOptions.text_field:
        name = _text_field(data, regions or results, place) or name
    id_field = options.id_field and options.id_field.removeprefix("data.")
    document = from_fields(data, place, ReadOptions(text_field=name, id_field=id_field))
    is_elsewhere = not any(_is_quoted(region["value"], document.text) for region in regions)
    if options.labelled and _FILE_ADDRESS.fullmatch(document.text) and is_elsewhere:
        raise EventDetError(
            f"{place}: {name!r} has only the address of a text, {document.text!r:.80}. Put the "
            "text itself in its place."
        )
    return document


def _text_field(data: Record, results: list[Record], place: str) -> str | None:
    """The one that the labels point to, "text", or the only one that has all that they quote."""
    strings = {name: text for name, text in data.items() if isinstance(text, str) and name != "id"}
    targets = [name for name in strings if any(r.get("to_name") == name for r in results)]
    if len(targets) > 1:
        raise EventDetError(
            f"{place}: the labels are in {len(targets)} texts ({', '.join(targets)}). Read one at "
            f"a time, as with --text-field data.{targets[-1]}."
        )
    if targets or find_field(data, "text"):
        return next(iter(targets), None)
    labelled = [value for r in results if "labels" in (value := r.get("value") or {})]
    quoted = [name for name, text in strings.items() if all(_is_quoted(v, text) for v in labelled)]
    return next((names[0] for names in (quoted, list(strings)) if len(names) == 1), None)


def _draft(task: Document, results: list[Record]) -> Draft:
    draft = Draft(task.text, task.place, task.id, task.fields, events=[], offsets=("characters",))
    # A region's labels and its other attributes are results with the same id.
    regions = defaultdict(list)
    for result in results:
        value, target = result.get("value") or {}, result.get("to_name", "")
        if "start" in value and _is_in_other_text(value, task, target):
            draft.unread[f"regions in another text ({target})"] += 1
        elif "start" in value:
            regions[result.get("id") or (str(value["start"]), str(value.get("end")))].append(result)
        elif result.get("type") != "relation":
            draft.unread[f"answers about a whole text ({result.get('from_name')})"] += 1
    by_id = {id_: _mentions(region, task.text) for id_, region in regions.items()}
    draft.mentions = [mention for mentions in by_id.values() for mention in mentions]
    draft.take_complete_for()
    draft.links = []
    for relation in (result for result in results if result.get("type") == "relation"):
        ids = [relation["from_id"], relation["to_id"]]
        sources, targets = (
            by_id.get(id_) or [missing(id_)]
            for id_ in (reversed(ids) if relation.get("direction") == "left" else ids)
        )
        for role in relation.get("labels") or [""]:
            draft.links += (Link(a, b, role) for a in sources for b in targets)
    return draft


def _mentions(region: list[Record], text: str) -> list[Mention]:
    labels, attributes = [], {}
    has_labels = any("labels" in result["value"] for result in region)
    for result in region:
        value, control = result["value"], str(result.get("from_name"))
        if "labels" in value:
            labels += [(label, control, value) for label in value["labels"]]
        elif "taxonomy" in value and not has_labels:
            labels += [(path[-1], control, value) for path in value["taxonomy"]]
        else:
            answer = next((v for key, v in value.items() if key not in _REGION_KEYS), "")
            attributes[control] = answer[0] if isinstance(answer, list) and answer else answer
    mentions = []
    for label, control, value in labels or [("", "", region[0]["value"])]:
        quote = value.get("text")
        if isinstance(quote, str) and quote not in text:
            quote = quote.replace("\\n", "\n")  # it quotes a line end as these two characters
        mention = make_mention(value["start"], value.get("end"), label, "span", quote)
        mention.layer, mention.attributes = control, attributes
        if "startOffset" in value:
            mention.problem = (
                "this region is in HTML or a dialogue, so its offsets do not count the text. "
                "Annotate plain text, with the Text and Labels tags."
            )
        mentions.append(mention)
    return mentions


def _is_quoted(value: Record, text: Any) -> bool:
    return isinstance(text, str) and str(value.get("text")).strip() in text


def _is_in_other_text(value: Record, task: Document, target: str) -> bool:
    """A tag's name need not be that of its field, so the quote has to agree."""
    is_there = _is_quoted(value, task.fields.get(target))
    return is_there and task.text[value["start"] : value["end"]] != value["text"]


def _is_task(record: Record) -> bool:
    return isinstance(record.get("data"), dict) and any(key in record for key in _TASK_KEYS)


def _has_regions(value: Any) -> bool:
    if not (value and isinstance(value, list)):
        return False
    return all(isinstance(item, dict) and "start" in item and "label" not in item for item in value)


def _has_labelled_regions(value: Any) -> bool:
    return _has_regions(value) and any(isinstance(item.get("labels"), list) for item in value)
