// The look of the PDF. `render/typeset.py` assumes this line: 17 cm of 10 point type.
#set page(paper: "a4", margin: (x: 2cm, top: 1.6cm, bottom: 1.8cm), numbering: "1")
#set text(font: ("New Computer Modern", "Libertinus Serif"), size: 10pt, lang: "en")
#set par(leading: 0.5em, spacing: 0.8em)
#show heading.where(level: 1): set text(size: 13pt)
#show heading: it => { show math.equation: set text(weight: "regular"); it }
#show heading: set block(above: 0pt, below: 0pt)
#show math.equation.where(block: true): set align(left)
#set math.cases(gap: 0.5em)
#show math.equation.where(block: false): box

// A tall formula in text pushes the lines apart.
#let tall(body) = { set text(top-edge: "bounds", bottom-edge: "bounds"); body }

// A sum or a product is set as in running text, with its limits beside it, which halves a formula's height.
#let small(sign) = math.op(math.class("normal", sign), limits: false)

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

#let full-size(body) = box(tall(math.equation(math.display(body.body))))

// Boxes in a line share the baselines of their first lines.
#let beside(share, is-lowered, words, ..formulas) = {
  let column = formulas.pos().map(full-size).join(parbreak())
  let drop = if is-lowered { 0.55em } else { 0em }
  block(box(width: share, words) + h(1.2em) + box(width: 100% - share - 1.21em, baseline: drop, column))
}

#let worth(points) = if points != "" { h(1em) + text(size: 10pt, weight: "regular", "[" + points + "]") }

#let problem(points, title) = block(
  above: 1.7em, below: 0.75em, sticky: true, width: 100%, inset: (bottom: 0.45em), stroke: (bottom: 0.5pt + luma(55%)),
  grid(columns: (1fr, auto), align: bottom, heading(level: 1, title), worth(points)),
)

#let part(label, points, is-answered, question) = block(
  above: if is-answered { 1.15em } else { 0.9em }, below: 0.5em, sticky: is-answered,
  grid(
    columns: (1fr, auto),
    {
      let indent = if label == "" { 0em } else { 2em }
      let asked = par(hanging-indent: indent, box(width: indent, text(weight: "bold", label)) + question)
      // Its formulas stay light, since bold ones are vectors.
      show math.equation: set text(weight: "regular")
      text(weight: if is-answered { "bold" } else { "regular" }, asked)
    },
    worth(points),
  ),
)

#let answered(share, question, result) = block(
  above: 1em, below: 0.6em, sticky: true, breakable: false,
  grid(columns: (share, 1fr), column-gutter: 0.3em, align: horizon, pad(right: 0.5em, y: 0.15em, question), result),
)

#let result(ink, long, body) = block(
  width: 100%, above: 0.5em, below: 0.65em, inset: (x: 0.9em, y: 0.4em), stroke: (left: 2pt + ink),
  fill: ink.lighten(94%), breakable: long,
  { show strong: set text(fill: ink); body },
)

#let steps(depth, ..items) = {
  set par(spacing: 0.6em)
  set text(size: 9pt, fill: luma(25%)) if depth == 1
  let labels = items.pos().map(item => item.first())
  enum(
    numbering: number => box(width: 1.5em, align(right, labels.at(number - 1))), tight: false, spacing: 0.7em,
    ..items.pos().map(item => item.last()),
  )
}

#let ruled(columns, totals, header, ..rows) = pad(left: 1.5em, block(breakable: rows.pos().len() > 12, table(
  columns: columns, stroke: none, inset: (x: 0.6em, y: 0.42em),
  align: (column, _) => horizon + if column == 0 { left } else { center },
  table.header(table.hline(stroke: 0.8pt), ..header, table.hline(stroke: 0.4pt)),
  ..rows.pos().flatten(),
  ..if totals { (table.hline(y: rows.pos().len(), stroke: 0.4pt),) },
  table.hline(stroke: 0.8pt),
)))

#let book(title, course, date, is-numbered, has-contents, body) = {
  set heading(numbering: "1.") if is-numbered
  if course != [] or date != [] { block(below: 1.2em, course + h(1fr) + date) }
  block(below: 1.2em, text(size: 17pt, weight: "bold", title))
  if has-contents {
    columns(2, outline(title: none, depth: 1))
    pagebreak()
  }
  body
}
