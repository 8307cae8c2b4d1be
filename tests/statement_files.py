"""Makes statements, and reads them through the API."""

import io

import xlsxwriter


def workbook(sheets, finish=lambda book: None):
    """Each sheet is {first cell: rows}."""
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for name, blocks in sheets.items():
            sheet = book.add_worksheet(name)
            for cell, rows in blocks.items():
                top, left = xlsxwriter.utility.xl_cell_to_rowcol(cell)
                for below, row in enumerate(rows):
                    sheet.write_row(top + below, left, row)
        finish(book)
    return file.getvalue()


def send(client, content, **query):
    body = "\n".join(content) if isinstance(content, list) else content
    return client.post("/holdings", content=body, params={"language": "pt"} | query)


def read(client, content, **query):
    reply = send(client, content, **query)
    assert reply.status_code == 200, reply.text
    return reply.json()


def held(statement, *fields):
    return [tuple(holding[field] for field in fields) for holding in statement["holdings"]]


def left_out(statement):
    return [(row["line"], row["code"], row["value"]) for row in statement["left_out"]]
