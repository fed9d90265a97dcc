"""`eventdet types`"""

from collections import Counter

from ..loading import get_detector, load_pipeline
from ..records import prepare
from .options import Model
from .tables import print_table

TYPICAL_TRIGGERS = 6


def types(model: Model = "general") -> None:
    """List a model's event types: any groups and definitions, and their commonest triggers."""
    nlp = load_pipeline(model)
    prepare(nlp)
    detector = get_detector(nlp)
    if definitions := detector.definitions:
        described = [(own["group"], label, own["meaning"]) for label, own in definitions.items()]
        described += [("", label, "") for label in detector.labels if label not in definitions]
        print_table(("Group", "Type", "Definition"), described, aligns="lll")
    rows = []
    for label in sorted(detector.labels):
        counts = Counter(
            {text: own[label] for text, own in detector.trigger_counts.items() if label in own}
        )
        typical = ", ".join(text for text, _ in counts.most_common(TYPICAL_TRIGGERS))
        rows.append((label, counts.total(), typical))
    print_table(("Type", "Examples", "Typical triggers"), rows, aligns="lrl")
