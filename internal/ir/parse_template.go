package ir

// templateBuilder cuts the values and nodes out of a stretch of text.
type templateBuilder struct {
	Template
	p      *bodyParser
	copied int
}

// take consumes a node or a typed value if one starts here.
func (t *templateBuilder) take() bool {
	p := t.p
	var v Value
	start := p.start
	switch {
	case p.kind == metaIDToken:
		v = p.numberedNode()
	case p.atType() && p.text[p.previousEnd-1] != '!':
		typ := p.valueType()
		if p.kind != localToken && p.kind != globalToken {
			p.constant(typ)
			return true
		}
		start = p.start
		v = p.value(typ)
	default:
		return false
	}
	t.Parts, t.Values = append(t.Parts, p.text[t.copied:start]), append(t.Values, v)
	t.copied = p.previousEnd
	return true
}

func (t *templateBuilder) finish() *Template {
	return &Template{Parts: append(t.Parts, t.p.since(t.copied)), Values: t.Values}
}

// bracketedTemplate returns the text from start to the end of the brackets that open here.
func (p *bodyParser) bracketedTemplate(start int) *Template {
	builder := templateBuilder{p: p, copied: start}
	p.skipBrackets(builder.take)
	return builder.finish()
}

func (p *bodyParser) metadataOperand() *Template {
	p.enter()
	defer p.leave()
	builder := templateBuilder{p: p, copied: p.start}
	switch {
	case builder.take():
	case p.accept('!') && p.accept(stringToken):
	default:
		p.accept(metaNameToken)
		return p.bracketedTemplate(builder.copied)
	}
	return builder.finish()
}
