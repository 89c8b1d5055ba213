#include "core/formats/perf/importer.h"

/* In LOST_SAMPLES: a filter refused them, as the user asked. */
#define MISC_LOST_TO_FILTER (1U << 15)

enum {
	/* Old files have no rounds. Past these limits the oldest record goes, in order or not. */
	HELD_RECORDS = 1 << 18,
	HELD_BYTES = 32 << 20,
	WORTH_TRIMMING_BYTES = 1024,
};

void importer_deinit(struct importer *importer)
{
	order_deinit(&importer->order);
	samples_deinit(&importer->samples);
	buffer_deinit(&importer->trimmed);
}

/* Some tools write all ones for no time. */
static uint64_t known_time(uint64_t time_ns)
{
	return time_ns > INT64_MAX ? 0 : time_ns;
}

void importer_add(struct importer *importer, const struct raw_record *raw)
{
	const struct wire_format *format = &importer->features->format;
	struct cursor bytes = cursor_over(raw->bytes, raw->header.size);
	/* Without sample_id_all only the file's order says which mappings a sample saw. */
	const bool sortable = format->attrs.count && format->attrs.items[0].sample_id_all;
	const uint64_t time_ns =
		sortable ? known_time(wire_time(format, bytes.next, bytes.left)) : 0;
	if (raw->is_mapped) {
		order_borrow(&importer->order, time_ns, bytes);
		return;
	}
	if (bytes.left >= WORTH_TRIMMING_BYTES)
		bytes = wire_trim(format, bytes, &importer->trimmed);
	order_copy(&importer->order, time_ns, bytes);
}

void importer_end(struct importer *importer)
{
	importer->ended = true;
	importer->order.released_ns = UINT64_MAX;
}

/* Without a CPU, the thread is the best guide to a record's ring. */
static struct ring_times *ring_of(struct importer *importer, const struct record *record)
{
	return &importer->rings[(uint32_t)(record->cpu == NO_CPU ? record->tid : record->cpu) %
				RING_SLOTS];
}

static void note_sample(struct importer *importer, const struct record *record, uint64_t sequence)
{
	struct ring_times *ring = ring_of(importer, record);
	*ring = (struct ring_times){record->time_ns, sequence, ring->last_ns};
	importer->first_ns = importer->first_ns ? importer->first_ns : record->time_ns;
	importer->last_ns = MAX(importer->last_ns, record->time_ns);
}

static void notice_unsupported_stack(struct importer *importer, const struct sample_record *sample)
{
	if (!sample->stack_bytes || importer->abis_seen & sample->register_abi)
		return;
	importer->abis_seen |= sample->register_abi;
	const enum architecture architecture =
		features_describe_run(importer->features).run.architecture;
	if (sample->register_abi == PERF_SAMPLE_REGS_ABI_32 ||
	    (architecture != ARCH_X86_64 && architecture != ARCH_AARCH64))
		features_notice(importer->features,
				"ptop unwinds the stack copies of 64-bit x86 and ARM "
				"programs only. The others here count as broken, with "
				"no user callers. Record with --call-graph fp.");
}

static bool complete_loss(struct importer *importer, struct record *record, uint64_t sequence)
{
	struct loss_record *loss = &record->loss;
	/* Where records have times, one without is a recorder's closing total. */
	const struct wire_format *format = &importer->features->format;
	const struct perf_event_attr *attr = format->attrs.count ? format->attrs.items : NULL;
	const bool has_counter =
		attr && (attr->read_format & PERF_FORMAT_LOST ||
			 (attr->sample_id_all && attr->sample_type & PERF_SAMPLE_TIME));
	if (loss->cause == LOSS_RING) {
		importer->ring_lost += loss->count;
	} else if (record->misc & MISC_LOST_TO_FILTER) {
		return false;
	} else if (has_counter && !record->time_ns) {
		importer->counted_lost += loss->count;
		return false;
	}
	if (!loss->exact && record->time_ns) {
		/* The sample that ends a gap follows the LOST, but was timed just before it. */
		const struct ring_times *ring = ring_of(importer, record);
		const uint64_t last_ns =
			ring->last_sequence < sequence ? ring->last_ns : ring->before_last_ns;
		const uint64_t bound_ns = last_ns ? last_ns : importer->first_ns;
		loss->from_ns = bound_ns ? MIN(bound_ns, record->time_ns) : record->time_ns;
	}
	return loss->count;
}

/* Loss at the end of a run has no LOST record, and only the counters know of it. */
static bool take_closing_loss(struct importer *importer, struct record *record)
{
	if (importer->counted_lost <= importer->ring_lost)
		return false;
	*record = record_of(RECORD_LOSS, importer->last_ns);
	record->loss = (struct loss_record){.cause = LOSS_RING,
					    .count = importer->counted_lost - importer->ring_lost,
					    .from_ns = UNKNOWN,
					    .to_ns = UNKNOWN};
	importer->counted_lost = 0;
	return true;
}

void importer_make_verbatim(struct record *record, const struct wire_details *details)
{
	record->kind = RECORD_VERBATIM;
	record->verbatim = (struct verbatim_record){VERBATIM_RECORD, details->type,
						    details->raw.next, details->raw.left};
}

/* False if nothing comes of the item now. */
static bool complete(struct importer *importer, const struct order_item *item,
		     struct record *record)
{
	const struct wire_format *format = &importer->features->format;
	struct wire_details *details = &importer->details;
	if (!wire_decode(format, item->bytes, item->size, record, details) ||
	    (record->kind == RECORD_SAMPLE && record->event == NO_ID)) {
		importer->unreadable++;
		return false;
	}
	record->time_ns = known_time(record->time_ns);
	switch (record->kind) {
	case RECORD_SAMPLE:
		note_sample(importer, record, item->sequence);
		notice_unsupported_stack(importer, &record->sample);
		record->sample.details = details;
		return samples_complete(&importer->samples, format,
					cursor_over(item->bytes, item->size), record, details);
	case RECORD_MMAP:
		if (!features_complete_mmap(importer->features, record))
			return false;
		simpleperf_mapped(&importer->features->simpleperf, record);
		return true;
	case RECORD_LOSS:
		return complete_loss(importer, record, item->sequence);
	case RECORD_READ:
		if (record->event == NO_ID)
			return false;
		verbatim_leave_out(&importer->features->verbatim,
				   "the counts of each thread, which only ptop will read");
		record->read.name = features_event_name(importer->features, record->event);
		return true;
	case RECORD_SYMBOL:
		importer->kernel_symbol = *record;
		importer_make_verbatim(&importer->kernel_symbol, details);
		return true;
	case RECORD_UNDECODED:
		if (details->type == WIRE_RECORD_CALLCHAIN_DEFERRED) {
			samples_take_deferred(&importer->samples, record, details);
			return false;
		}
		importer_make_verbatim(record, details);
		return true;
	default:
		return true;
	}
}

bool importer_next(struct importer *importer, struct record *record)
{
	struct order *order = &importer->order;
	if (importer->kernel_symbol.kind == RECORD_VERBATIM) {
		*record = importer->kernel_symbol;
		importer->kernel_symbol.kind = RECORD_UNDECODED;
		return true;
	}
	for (;;) {
		if (simpleperf_next(&importer->features->simpleperf, record) ||
		    samples_next(&importer->samples, &importer->features->format, record))
			return true;
		const bool full = order->count > HELD_RECORDS || order->owned_bytes > HELD_BYTES;
		struct order_item item;
		if (full ? order_take_oldest(order, &item) : order_take(order, &item)) {
			if (!item.owned)
				input_revisit(importer->input, item.bytes, item.size);
			if (complete(importer, &item, record))
				return true;
		} else if (!importer->ended) {
			return false;
		} else if (!samples_stop_waiting(&importer->samples)) {
			return take_closing_loss(importer, record);
		}
	}
}
