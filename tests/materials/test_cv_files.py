from pathlib import Path

from docx import Document
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches

from evenhand.materials.cv_files import read_applications
from evenhand.settings import TableSettings


def test_a_word_headers_table_is_read_and_a_text_box_is_read_once():
    document = Document()
    document.sections[0].header.add_table(1, 1, Inches(3)).cell(0, 0).text = "Sarah Whitfield"
    box = "<w:txbxContent><w:p><w:r><w:t>Ten years of audit work at a large firm</w:t></w:r></w:p></w:txbxContent>"
    document.add_paragraph()._p.append(
        parse_xml(
            f'<w:r {nsdecls("w")} xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006">'
            f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r>"
        )
    )
    Path("cvs").mkdir()
    document.save("cvs/cv.docx")
    (cv,) = read_applications("cvs", TableSettings()).cvs
    assert cv.text.startswith("{name}") and cv.text.count("Ten years") == 1


def test_a_word_templates_filled_fields_are_read_and_deleted_text_is_not():
    document = Document()
    name = "<w:sdtContent><w:r><w:t>Sarah Whitfield</w:t></w:r></w:sdtContent>"
    document.add_paragraph()._p.append(parse_xml(f"<w:sdt {nsdecls('w')}>{name}</w:sdt>"))
    job = document.add_paragraph("Ten years of audit work at a large ")
    for change, word in (("moveFrom", "shop"), ("ins", "bank")):
        job._p.append(parse_xml(f"<w:{change} {nsdecls('w')}><w:r><w:t>{word}</w:t></w:r></w:{change}>"))
    Path("cvs").mkdir()
    document.save("cvs/cv.docx")
    (cv,) = read_applications("cvs", TableSettings()).cvs
    assert cv.text == "{name}\nTen years of audit work at a large bank"
