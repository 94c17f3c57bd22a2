"""From the tables that `readers` gives to a `log.Log`: who interacted with which item, and when.

`named_sources` says where a published dataset's tables are, and `loading` is the way in. It
generates a `synthetic` log, or has `interactions` read one in these steps:

1. `cleaning` removes the rows that fail the `conditions` under `where`, lack a value or are rated
   too low. `left_out` keeps the little that is still needed of them.
2. `times` parses the time column, with the time zones of `zones`.
3. `log` numbers the users and items, once `ids` has made 7.0 and 7 the same ID.
4. `quality` warns of data that looks wrong.

The rest needs the finished log. `categories` and `outside_lists` read further tables about its
items, and `prepare` has the filters that a protocol applies to it. Between steps and between jobs,
`storage` keeps rows on disk.
"""
