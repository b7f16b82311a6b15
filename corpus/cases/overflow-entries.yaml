notes: Synthetic. Fourteen calls, of which the prompt shows twelve and counts the rest.
steps:
  - intent: Checking each translation for missing strings.
    calls:
      - {tool: check_locale, input: {locale: de}, output: complete}
      - {tool: check_locale, input: {locale: fr}, output: complete}
      - {tool: check_locale, input: {locale: es}, output: complete}
      - {tool: check_locale, input: {locale: it}, output: complete}
      - {tool: check_locale, input: {locale: pt}, output: complete}
      - {tool: check_locale, input: {locale: nl}, output: complete}
      - {tool: check_locale, input: {locale: pl}, output: 7 strings missing}
      - {tool: check_locale, input: {locale: sv}, output: complete}
      - {tool: check_locale, input: {locale: da}, output: complete}
      - {tool: check_locale, input: {locale: fi}, output: complete}
      - {tool: check_locale, input: {locale: cs}, output: complete}
      - {tool: check_locale, input: {locale: tr}, output: complete}
      - {tool: check_locale, input: {locale: ja}, output: complete}
      - {tool: check_locale, input: {locale: ko}, output: complete}
