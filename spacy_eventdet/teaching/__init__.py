"""The page of `eventdet teach`, and what stands behind it."""
