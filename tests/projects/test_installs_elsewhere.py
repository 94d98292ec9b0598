"""A library is not the user's code, wherever it was installed."""

from tfdebug.core.sources import is_users_file


def test_what_pip_put_in_a_target_folder_is_a_library_and_what_lies_beside_it_is_not(tmp_path, monkeypatch):
    record = tmp_path / "shapely_nets-1.0.dist-info" / "RECORD"
    record.parent.mkdir()
    record.write_text("shapely_nets/__init__.py,,\nshapely_nets/layers/dense.py,,\nsix_nets.py,,\n")
    monkeypatch.syspath_prepend(tmp_path)
    files = ["shapely_nets/layers/dense.py", "six_nets.py", "my_model.py", "shapely_nets_of_mine/dense.py"]
    assert [is_users_file(str(tmp_path / file)) for file in files] == [False, False, True, True]
