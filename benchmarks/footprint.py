"""What the shipped model adds to spaCy's start-up and memory. Run it without torch installed."""

import resource
import time

import spacy


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    before, start = peak_megabytes(), time.perf_counter()
    nlp = spacy.blank("en")
    made = time.perf_counter()
    nlp.add_pipe("event_detector")
    added = time.perf_counter()
    nlp("Police arrested two men after a bomb exploded.")
    print(f"spacy.blank, with our entry points: {made - start:.2f} s")
    print(f"add_pipe: {added - made:.3f} s; the first call: {time.perf_counter() - added:.3f} s")
    print(f"Memory on top of `import spacy`: {peak_megabytes() - before:.0f} MB")


if __name__ == "__main__":
    main()
