"""Writers of output. DocBin and Parquet, which are read too, are in the package above."""
