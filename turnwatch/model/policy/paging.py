"""The policy's say in who is paged."""

from turnwatch.model.configuration import Section


class PagingPolicy(Section):
    pass
