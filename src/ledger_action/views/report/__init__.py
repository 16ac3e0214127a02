"""The report: a static site with an overview and a page for each run."""
