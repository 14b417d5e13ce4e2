from dataclasses import field, replace

import pytest

from stepwell.engine.records import keyword_record, record


def test_a_record_and_its_subclass_each_get_their_own_constructor():
    @record
    class Base:
        name: str
        context: object = field(default=None, compare=False)

    @keyword_record
    class Derived(Base):
        items: list = field(default_factory=list)

    first = Derived("a", 1)
    assert (first.name, first.context, first.items) == ("a", 1, [])
    assert first.items is not Derived("a").items
    assert first == Derived("a", 2) != replace(first, items=[1])
    assert hash(Base("a", 1)) == hash(Base("a", 2))
    assert Base("a") != Base("b")
    with pytest.raises(TypeError, match=r"Derived\.__init__"):
        Derived("a", 1, [])
    with pytest.raises(TypeError, match="items"):
        Base("a", items=[])
