#include "core/backlog/rebase.h"

#include "core/backlog/state_rules.h"
#include "core/record/fields.h"

void rebase_deinit(struct rebase *rebase)
{
	ARRAY_FREE(&rebase->bases);
	map_deinit(&rebase->base_of_key);
}

static struct rebase_base *base_of(struct rebase *rebase, uint64_t key)
{
	return MAP_ITEM(&rebase->base_of_key, key, &rebase->bases,
			(struct rebase_base){.totals.time_ns = rebase->old_start_ns});
}

static uint64_t *total_in(struct record *record, const struct record_field *field)
{
	return (void *)((uint8_t *)record + field->offset);
}

static void subtract_base(const struct rebase *rebase, struct rebase_base *base,
			  struct record *record)
{
	const uint64_t before_ns = MIN(base->totals.time_ns, rebase->start_ns);
	for (const struct record_field *field = RECORD_FIELDS[record->kind].fields; field->tag;
	     field++) {
		if (!field->is_total)
			continue;
		uint64_t *start = total_in(&base->totals, field);
		uint64_t *total = total_in(record, field);
		if (*start == UNKNOWN)
			*start = 0;
		if (*total == UNKNOWN)
			continue;
		if (!base->settled && *total > *start)
			*start += units_scale(*total - *start, rebase->start_ns - before_ns,
					      record->time_ns - before_ns);
		*total -= MIN(*start, *total);
	}
	base->settled = true;
}

bool rebase_apply(struct rebase *rebase, struct record *record)
{
	if (record->kind == RECORD_RUN && record->run.timed) {
		if (record->run.date_ns)
			record->run.date_ns += rebase->start_ns - rebase->old_start_ns;
		record->run.start_ns = rebase->start_ns;
	}
	struct record copy = *record;
	const struct state_rule rule = state_rule_of(&copy, false);
	if (rule.scope != STATE_TOTALS)
		return true;
	struct rebase_base *base = base_of(rebase, rule.key + record->kind);
	if (record->time_ns > rebase->start_ns)
		subtract_base(rebase, base, record);
	else if (!base->settled)
		base->totals = *record;
	return record->time_ns > rebase->start_ns;
}
