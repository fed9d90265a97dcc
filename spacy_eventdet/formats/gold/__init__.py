"""From a reader's drafts to gold documents: the checks and the account that all formats share."""
