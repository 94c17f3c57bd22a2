"""Figures and the report. They read finished tables, and compute no result of their own."""
