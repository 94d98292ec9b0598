"""What every edit of a case asks about it is worked out once."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

Owner = TypeVar("Owner")
Result = TypeVar("Result")


def remembered(function: Callable[[Owner], Result]) -> Callable[[Owner], Result]:
    """Unlike `functools.cache`, it keeps no case or graph alive."""
    results: WeakKeyDictionary[Owner, Result] = WeakKeyDictionary()

    @wraps(function)
    def recall(owner: Owner) -> Result:
        if owner not in results:
            results[owner] = function(owner)
        return results[owner]

    return recall
