"""A peer for `event_details`: agent, patient and place by rules on a dependency parse."""

from collections.abc import Iterator

from spacy.tokens import Doc, Token

from spacy_eventdet.data.document import ArgumentRecord, EventRecord

_BY_RELATION = {"nsubj": "agent", "poss": "agent", "dobj": "patient", "nsubjpass": "patient"}
_BY_PREPOSITION = {"by": "agent", "in": "place", "at": "place"}
_BY_PREPOSITION |= dict.fromkeys(["of", "on", "against"], "patient")
_RELATIVE_TAGS = ("WP", "WDT")
# Verbs whose subject undergoes the event.
_UNDERGOING = ("die", "perish", "drown")


def describe(doc: Doc, event: EventRecord) -> EventRecord:
    """`doc` has been through en_core_web_sm."""
    trigger = doc.char_span(event.start, event.end, alignment_mode="expand").root
    chunks = {chunk.root: chunk for chunk in doc.noun_chunks}
    arguments = {
        ArgumentRecord(phrase.start_char, phrase.end_char, role)
        for role, head in _dependants(trigger)
        for noun in (head, *head.conjuncts)
        if noun.ent_type_ not in ("DATE", "TIME")
        for phrase in [chunks.get(noun, doc[noun.i : noun.i + 1])]
    }
    return event._replace(arguments=tuple(sorted(arguments)))


def _dependants(trigger: Token) -> Iterator[tuple[str, Token]]:
    verb = trigger
    while verb.dep_ in ("conj", "xcomp", "advcl") and not any("subj" in c.dep_ for c in verb.lefts):
        verb = verb.head
    shared = [child for child in verb.lefts if "subj" in child.dep_ and verb != trigger]
    for child in (*trigger.children, *shared):
        if role := _BY_RELATION.get(child.dep_):
            role = "patient" if trigger.lemma_ in _UNDERGOING else role
            yield role, child.head.head if child.tag_ in _RELATIVE_TAGS else child
        elif child.dep_ in ("prep", "agent") and (role := _BY_PREPOSITION.get(child.lower_)):
            yield from ((role, noun) for noun in child.rights if noun.dep_ == "pobj")
    if trigger.dep_ == "acl":
        yield "patient" if trigger.tag_ == "VBN" else "agent", trigger.head
