"""Label Studio's JSON, with one task a record, and JSON-MIN, with one annotation a record."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ...data.document import Document, Record
from ..fields import find_field, from_fields
from ..gold.draft import Draft, Link, Mention, make_mention, missing
from ..options import ReadOptions

_TASK_KEYS = ("annotations", "completions", "predictions")
_BOOKKEEPING = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_NOT_ANNOTATED = "cancelled or not yet annotated in Label Studio"
_REGION_KEYS = ("start", "end", "text", "score")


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
    targets = [result.get("to_name") for annotation in done for result in annotation["result"]]
    own_id = {"id": task["id"]} if "id" in task else {}
    document = _document(own_id | task["data"], targets, place, options)
    if not options.labelled:
        return [Draft(**vars(document))]
    drafts = [_draft(document, annotation["result"], options) for annotation in done]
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
    draft = _draft(_document(data, [], place, options), results, options)
    draft.links = None  # this export leaves relations out
    if not controls and not record.get("annotation_id"):
        draft.rejected = _NOT_ANNOTATED
    return draft


def _document(data: Record, targets: list[Any], place: str, options: ReadOptions) -> Document:
    """The text is in the field that the user names, that the labels point to, or the only one."""
    strings = [name for name, value in data.items() if isinstance(value, str) and name != "id"]
    wanted = options.text_field.removeprefix("data.")
    names = [wanted]
    if options.text_field == ReadOptions.text_field:
        names = [*filter(None, targets), *names, *(strings if len(strings) == 1 else ())]
    name = next((name for name in names if find_field(data, name)), wanted)
    id_field = options.id_field and options.id_field.removeprefix("data.")
    return from_fields(data, place, ReadOptions(text_field=name, id_field=id_field))


def _draft(task: Document, results: list[Record], options: ReadOptions) -> Draft:
    draft = Draft(task.text, task.place, task.id, task.fields, events=[], offsets=("characters",))
    draft.entities_follow_corpus = bool(options.types)
    # A region's labels and its other attributes are results with the same id.
    regions = defaultdict(list)
    for result in results:
        if "start" in (value := result.get("value") or {}):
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
    for result in region:
        value, control = result["value"], str(result.get("from_name"))
        if "labels" in value:
            labels += [(label, control, value) for label in value["labels"]]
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


def _is_task(record: Record) -> bool:
    return isinstance(record.get("data"), dict) and any(key in record for key in _TASK_KEYS)


def _has_regions(value: Any) -> bool:
    if not (value and isinstance(value, list)):
        return False
    return all(isinstance(item, dict) and "start" in item and "label" not in item for item in value)


def _has_labelled_regions(value: Any) -> bool:
    return _has_regions(value) and any(isinstance(item.get("labels"), list) for item in value)
