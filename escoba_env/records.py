"""Games as JSON Lines: writing them, reading them back checked, and turning them into arrays."""

from ._records.arrays import iter_arrays, to_arrays
from ._records.files import read_records, write_records
from ._records.record import Fault, Record

__all__ = ["Fault", "Record", "iter_arrays", "read_records", "to_arrays", "write_records"]
