"""A small set of records by name, such as the paired devices: all in memory, and all stored."""

import logging
from collections.abc import Iterator, Mapping
from typing import TypeVar

from msgspec import DecodeError, json

from cooee.daemon.state.store import Store

T = TypeVar("T")
log = logging.getLogger(__name__)


class StoredDict(Mapping[str, T]):
    """Records are frozen, so memory never gets ahead of the store."""

    def __init__(self, store: Store, name: str, kind: type[T]) -> None:
        self._store, self._name = store, name
        self._records: dict[str, T] = {}
        for key, data in store.entries(name):
            try:
                self._records[key] = json.decode(data, type=kind)
            except DecodeError as error:  # one record must not keep the daemon from starting
                log.error("the record %s of %s is damaged, and is left out: %s", key, name, error)

    def __getitem__(self, key: str) -> T:
        return self._records[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._records)

    def put(self, key: str, record: T) -> T:
        if self._records.get(key) != record:
            self._store.put_entry(self._name, key, record)
            self._records[key] = record
        return record

    def drop(self, key: str) -> None:
        if key in self._records:
            self._store.drop_entry(self._name, key)
            del self._records[key]
