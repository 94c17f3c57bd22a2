"""Delta tables, which are read, and Iceberg and Hudi tables, which are refused."""

import json
import shutil
from datetime import UTC, datetime
from urllib.parse import quote

import deltalake
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.logs import loaded

from driftcal import DriftcalError

TIMES = [datetime(2023, 7, day, 22, 30, tzinfo=UTC) for day in (1, 2, 3)]
ROWS = pl.DataFrame({"user": ["10", "20", "30"], "item": ["a", "b", "c"], "time": TIMES})
#: A roaring bitmap that holds the row number 1, as the Delta protocol serialises it.
SECOND_ROW = "d1d33964 0100000000000000 00000000 3a300000 01000000 00000000 10000000 0100"


def z85(data):
    """The bytes in the Z85 encoding, in which a Delta log holds a deletion vector."""
    signs = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
    words = (int.from_bytes(data[at : at + 4]) for at in range(0, len(data), 4))
    return "".join(signs[word // 85**power % 85] for word in words for power in range(4, -1, -1))


def write_delta_table(
    root, files, deleting=(), mapping=None, mode="name", feature="deletionVectors"
):
    """Write a Delta table with the columns user and item, as deltalake itself cannot.

    The files in `deleting` lose their second row. `mapping` has each column's ID and physical name.
    """
    fields = [
        {"name": name, "type": "string", "nullable": True, "metadata": {}}
        for name in ("user", "item")
    ]
    features, settings = [feature], {}
    if mapping:
        features.append("columnMapping")
        settings = {"delta.columnMapping.mode": mode, "delta.columnMapping.maxColumnId": "3"}
        for field in fields:
            keys = ("delta.columnMapping.id", "delta.columnMapping.physicalName")
            field["metadata"] = dict(zip(keys, mapping[field["name"]], strict=True))
    protocol = {"minReaderVersion": 3, "minWriterVersion": 7}
    metadata = {
        "id": "t",
        "format": {"provider": "parquet", "options": {}},
        "partitionColumns": [],
        "schemaString": json.dumps({"type": "struct", "fields": fields}),
        "configuration": settings,
    }
    actions = [
        {"protocol": protocol | {"readerFeatures": features, "writerFeatures": features}},
        {"metaData": metadata},
    ]
    vector = z85(bytes.fromhex(SECOND_ROW) + b"\0\0")
    for name, columns in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        rows = pa.table(columns)
        pq.write_table(rows, root / name)
        added = {
            "path": quote(name),
            "partitionValues": {},
            "size": (root / name).stat().st_size,
            "modificationTime": 0,
            "dataChange": True,
            "stats": json.dumps({"numRecords": len(rows)}),
        }
        if name in deleting:
            added["deletionVector"] = {
                "storageType": "i",
                "pathOrInlineDv": vector,
                "sizeInBytes": 34,
                "cardinality": 1,
            }
        actions.append({"add": added})
    (root / "_delta_log").mkdir()
    (root / f"_delta_log/{0:020}.json").write_text("\n".join(map(json.dumps, actions)))
    return root


def pairs(path):
    return ["".join(pair) for pair in loaded(path, time=None)[0].rows()]


@pytest.fixture
def overwritten(tmp_path):
    """A Delta table with ROWS, whose folder also has overwritten and deleted rows."""
    table = tmp_path / "table"
    old = ROWS.with_columns(item=pl.lit("old"))
    deltalake.write_deltalake(table, old.to_arrow(), partition_by=["time"])
    more = pl.concat([ROWS, ROWS[:1].with_columns(user=pl.lit("gone"))])
    deltalake.write_deltalake(table, more.to_arrow(), mode="overwrite")
    deltalake.DeltaTable(table).delete("\"user\" = 'gone'")
    return table


@pytest.mark.parametrize("files", ["", "*/*.parquet"])
def test_a_delta_table_has_only_its_current_rows(overwritten, files):
    rows, warnings = loaded(overwritten / files, timezone="Asia/Tokyo")
    assert rows.equals(ROWS) and "Skipped 4 files that the Delta log" in warnings


def test_a_path_may_select_whole_partitions(overwritten):
    assert loaded(overwritten / "time=2023-07-0[13]*")[0].equals(ROWS[[0, 2]])
    deltalake.write_deltalake(overwritten, ROWS.to_arrow(), mode="append")
    newest = deltalake.DeltaTable(overwritten).file_uris()[0]
    with pytest.raises(DriftcalError, match="only some files of the Delta table"):
        loaded(overwritten, member=newest.rpartition("/")[2])


@pytest.mark.parametrize(
    ("first", "second"),
    [("a/part-0.parquet", "b/part-0.parquet"), ("part 0%.parquet", "1.parquet")],
)
def test_a_deletion_vector_removes_rows_of_its_own_file(tmp_path, first, second):
    files = {
        first: {"user": list("123"), "item": list("abc")},
        second: {"user": list("456"), "item": list("def")},
    }
    table = write_delta_table(tmp_path / "my table", files, deleting=[first])
    (table / "deletion_vector_0.bin").write_bytes(b"\1")
    assert pairs(table) == ["1a", "3c", "4d", "5e", "6f"]
    assert "Skipped" not in loaded(table, time=None)[1]


def test_a_column_that_was_dropped_and_added_again_is_empty_in_old_files(tmp_path):
    files = {
        "old.parquet": {"user": ["1"], "item": ["dropped"]},
        "new.parquet": {"user": ["2"], "col-3": ["b"]},
    }
    mapping = {"user": (1, "user"), "item": (3, "col-3")}
    assert pairs(write_delta_table(tmp_path, files, mapping=mapping)) == ["2b"]


def test_a_column_may_take_the_name_of_a_dropped_one(tmp_path):
    files = {"0.parquet": {"user": ["1"], "item": ["dropped"], "sku": ["a"]}}
    mapping = {"user": (1, "user"), "item": (3, "sku")}
    assert pairs(write_delta_table(tmp_path, files, mapping=mapping)) == ["1a"]


def test_columns_may_be_mapped_by_id(tmp_path):
    schema = pa.schema(
        pa.field(name, pa.string(), metadata={"PARQUET:field_id": number})
        for name, number in (("x", "2"), ("y", "1"))
    )
    files = {"0.parquet": pa.table({"x": ["a"], "y": ["1"]}, schema)}
    mapping = {"user": (1, "col-1"), "item": (2, "col-2")}
    assert pairs(write_delta_table(tmp_path, files, mapping=mapping, mode="id")) == ["1a"]


def test_a_delta_table_that_cannot_be_read_is_refused_with_the_cause(tmp_path):
    files = {name: {"user": ["1"], "item": ["a"]} for name in ("0.parquet", "1.parquet")}
    with pytest.raises(DriftcalError, match=r"cannot read the Delta table.*futureFeature"):
        pairs(write_delta_table(tmp_path / "new", files, feature="futureFeature"))
    (write_delta_table(tmp_path / "cut", files) / "1.parquet").unlink()
    with pytest.raises(DriftcalError, match=r"cannot read the Delta table.*1\.parquet"):
        pairs(tmp_path / "cut")


def with_metadata(folder, metadata_file):
    """A folder with a Parquet file under `data`, and the file `metadata_file`."""
    for path in (folder / "data/0.parquet", folder / metadata_file):
        path.parent.mkdir(parents=True, exist_ok=True)
    ROWS.write_parquet(folder / "data/0.parquet")
    (folder / metadata_file).write_text("{}")
    return folder


@pytest.mark.parametrize(
    ("metadata_file", "kind"),
    [
        ("metadata/v1.metadata.json", "Iceberg"),
        ("metadata/00001-5e1f.gz.metadata.json", "Iceberg"),
        ("metadata/snap-1-0-5e1f.avro", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
    ],
)
def test_iceberg_and_hudi_are_refused_however_the_path_selects_their_files(
    tmp_path, metadata_file, kind
):
    table = with_metadata(tmp_path / "table", metadata_file)
    (tmp_path / "link").symlink_to(table / "data")
    shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "table")
    for path, member in [
        ("table", None),
        ("table", "*.parquet"),
        ("table/data", None),
        ("table/**/*.parquet", None),
        ("link", None),
        ("packed.zip", "*.parquet"),
    ]:
        with pytest.raises(DriftcalError, match=f"the {kind} "):
            loaded(tmp_path / path, member=member)
    rows, warnings = loaded(table / "data/0.parquet")
    assert rows.equals(ROWS) and f"lies in the {kind} table" in warnings


def test_other_metadata_makes_no_iceberg_table(tmp_path):
    folder = with_metadata(tmp_path, "metadata/export.metadata.json")
    for path in ("data", "data/0.parquet"):
        rows, warnings = loaded(folder / path)
        assert rows.equals(ROWS) and "Iceberg" not in warnings
