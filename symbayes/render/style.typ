// The look of the PDF. `render/typeset.py` assumes this line: 16 cm of 11 point type.
#set page(paper: "a4", margin: (x: 2.5cm, y: 2.4cm), numbering: "1")
#set text(font: ("New Computer Modern", "Libertinus Serif"), size: 11pt, lang: "en")
#set par(leading: 0.62em, spacing: 0.85em)
#show heading.where(level: 1): set text(size: 15pt)
#show heading.where(level: 1): set block(above: 2.2em, below: 0.9em)
#show heading.where(level: 2): set text(size: 12pt)
#show heading.where(level: 2): set block(above: 1.5em, below: 0.8em)
#show math.equation.where(block: true): set align(left)
#set math.cases(gap: 0.5em)
#show math.equation.where(block: false): box

// Pandoc writes these two for LaTeX's \cap and \Bigl; Typst has renamed the first, and would thicken the second.
#let sect = sym.inter
#let shrink = scale
#let scale(x: 100%, y: 100%, delimiter) = math.stretch(symbol(delimiter.text), size: y + 0.4em)

#let formula(long, body) = {
  show math.equation: set block(breakable: long)
  pad(left: 1.5em, y: 0.1em, body)
}

// A formula that could not be cut short enough is made smaller.
#let fitted(long, body) = formula(long, layout(room => {
  let width = measure(body).width
  if width > room.width { shrink(room.width / width * 100%, reflow: true, box(width: width, body)) } else { body }
}))

#let result(ink, long, body) = block(
  width: 100%, above: 1.1em, below: 1.2em, inset: (x: 1em, y: 0.8em), stroke: (left: 2pt + ink), fill: ink.lighten(94%),
  breakable: long,
  { show strong: set text(fill: ink); body },
)

#let steps(depth, ..items) = {
  set text(size: 10pt, fill: luma(25%)) if depth == 1
  let labels = items.pos().map(item => item.first())
  enum(
    numbering: number => labels.at(number - 1), tight: false, spacing: if depth == 0 { 1.15em } else { 0.8em },
    ..items.pos().map(item => item.last()),
  )
}

#let ruled(columns, totals, header, ..rows) = pad(left: 1.5em, block(breakable: rows.pos().len() > 12, table(
  columns: columns, stroke: none, inset: (x: 0.6em, y: 0.45em),
  align: (column, _) => horizon + if column == 0 { left } else { center },
  table.header(table.hline(stroke: 0.8pt), ..header, table.hline(stroke: 0.4pt)),
  ..rows.pos().flatten(),
  ..if totals { (table.hline(y: rows.pos().len(), stroke: 0.4pt),) },
  table.hline(stroke: 0.8pt),
)))

#let book(title, body) = {
  set heading(numbering: "1.")
  block(below: 1.5em, text(size: 22pt, weight: "bold", title))
  outline(title: [Contents], depth: 1)
  pagebreak()
  body
}
