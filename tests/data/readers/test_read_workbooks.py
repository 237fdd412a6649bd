import datetime

import numpy as np
import openpyxl
import pytest

from distributed_mt.errors import InputError

from .array_files import saved


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


def test_a_sheet_is_read_as_its_text_would_be(read):
    day = datetime.date(2024, 1, 30)
    rows = [[], [None, "A title"], [None, "who", "day", "a, b", 'c\n"d"']]
    rows += [[None, "Ann", day, True, "0,5"], [], [None, "Bo", day, 0, 0.125]]
    data = read(workbook(results=rows, notes=[["Some words"]]))
    assert np.asarray(data).tolist() == [[1, 0.5], [0, 0.125]]
    assert (data.names, data.columns) == (("Ann", "Bo"), ("a, b", 'c "d"'))


def test_several_sheets_need_a_variable(read):
    content = workbook(train=[[0, 1], [1, 1]], test=[[1, 0], [0, 0]])
    with pytest.raises(InputError, match="variable='train'"):
        read(content)
    assert np.asarray(read(content, variable="test")).tolist() == [[1, 0], [0, 0]]


@pytest.mark.parametrize("cell", [None, "#DIV/0!", "=A3"])
def test_a_cell_with_no_value_is_refused_by_the_number_of_its_row(read, cell):
    with pytest.raises(InputError, match="line 4, column 'a'"):
        read(workbook(results=[[], ["a", "b"], [0, 1], [cell, 1]]))
