"""One spelling for ACE 2005's 33 event subtypes, which each preprocessing script spells its way."""

import re

_SUBTYPES = {
    "Business": "Declare-Bankruptcy End-Org Merge-Org Start-Org",
    "Conflict": "Attack Demonstrate",
    "Contact": "Meet Phone-Write",
    "Justice": "Acquit Appeal Arrest-Jail Charge-Indict Convict Execute Extradite Fine Pardon "
    "Release-Parole Sentence Sue Trial-Hearing",
    "Life": "Be-Born Die Divorce Injure Marry",
    "Movement": "Transport",
    "Personnel": "Elect End-Position Nominate Start-Position",
    "Transaction": "Transfer-Money Transfer-Ownership",
}
ACE_TYPES = [f"{type_}:{name}" for type_, names in _SUBTYPES.items() for name in names.split()]


def _letters(label: str) -> str:
    return re.sub(r"[\W_]", "", label.lower())


_BY_LETTERS = {_letters(label): label for label in ACE_TYPES}


def ace_spelling(label: str) -> str:
    """Turn Conflict.Attack and the like into Conflict:Attack. Other labels are unchanged."""
    return _BY_LETTERS.get(_letters(label), label)
