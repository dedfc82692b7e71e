"""Settings for the review pages and the gate."""

from turnwatch.model.configuration import Section


class ReviewSettings(Section):
    pass
