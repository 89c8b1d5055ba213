#include "core/model/save_places.h"

#include <sys/mman.h>

#include "core/model/code/saved_symbols.h"
#include "core/model/save.h"

#define UNMAPPED_ADDRESS UINT64_C(1)
/* Made-up mappings lie from here up, where Linux puts nothing unasked. */
#define FIRST_SPARE_ADDRESS UINT64_C(0x600000000000)

struct placement {
	/* Where the object was last found. */
	uint64_t space_version;
	uint64_t offset;
	uint64_t size;
	uint64_t address;
	uint32_t mapping; /* One of the profile's that holds it, or NO_ID. */
	uint32_t round;   /* These two are as in struct object. */
	uint64_t mapped_at;
};

struct place {
	uint32_t frame;
	bool in_kernel;
	uint64_t address;
};

/* What the reader has been told of one process's JIT code. */
struct jit_names {
	struct saved_symbols *symbols;
	uint32_t count;
};

struct save_places {
	const struct profile *profile;
	void (*emit)(void *context, const struct record *record);
	void *context;
	struct text_pool texts;
	struct tasks tasks;
	struct placement *placements; /* By object. */
	uint64_t mapping_count;
	uint64_t spare_address;
	struct map announced;
	struct map calls_announced;   /* By frame: in which round, counted from 1. */
	ARRAY(struct jit_names) jits; /* By process. */
	/* Of the sample in hand. */
	const struct record *sample;
	ARRAY(struct place) places; /* Leaf first. */
	ARRAY(uint64_t) chain;
};

struct save_places *save_places_new(const struct profile *profile,
				    void (*emit)(void *context, const struct record *record),
				    void *context)
{
	struct save_places *self = NEW(struct save_places);
	*self = (struct save_places){
		.profile = profile,
		.emit = emit,
		.context = context,
		.tasks.texts = &self->texts,
		.placements = memory_zeroed(profile->code.objects.count, sizeof *self->placements),
		.spare_address = FIRST_SPARE_ADDRESS,
	};
	for (size_t object = 0; object < profile->code.objects.count; object++)
		self->placements[object].mapping = NO_ID;
	for (uint32_t number = (uint32_t)profile->tasks.mappings.count; number--;)
		self->placements[tasks_mapping(&profile->tasks, number)->object].mapping = number;
	return self;
}

void save_places_free(struct save_places *self)
{
	ARRAY_EACH(jit, &self->jits)
		saved_symbols_free(jit->symbols);
	ARRAY_FREE(&self->jits);
	ARRAY_FREE(&self->places);
	ARRAY_FREE(&self->chain);
	tasks_deinit(&self->tasks);
	text_pool_deinit(&self->texts);
	map_deinit(&self->announced);
	map_deinit(&self->calls_announced);
	free(self->placements);
	free(self);
}

struct tasks *save_places_tasks(struct save_places *self)
{
	return &self->tasks;
}

static struct jit_names *jit_names_of(struct save_places *self, const struct record *record)
{
	const uint32_t thread = tasks_thread(&self->tasks, record->pid, record->tid);
	const uint32_t process = self->tasks.threads.items[thread].process;
	ARRAY_EXTEND(&self->jits, (size_t)process + 1);
	return &self->jits.items[process];
}

static void forget_jit_names(struct jit_names *names)
{
	saved_symbols_free(names->symbols);
	*names = (struct jit_names){0};
}

void save_places_follow(struct save_places *self, const struct record *record,
			const struct mapping *mapping)
{
	if (record->kind == RECORD_COMM) {
		tasks_comm(&self->tasks, record);
		if (record->comm.exec)
			forget_jit_names(jit_names_of(self, record));
	} else if (record->kind == RECORD_FORK) {
		tasks_fork(&self->tasks, record);
	} else if (record->kind == RECORD_EXIT) {
		tasks_exit(&self->tasks, record);
	}
	if (!mapping)
		return;
	tasks_map(&self->tasks, tasks_space(&self->tasks, record->pid), mapping);
	struct placement *placement = &self->placements[mapping->object];
	placement->round += self->mapping_count - placement->mapped_at > CODE_RECENT_MAPPINGS;
	placement->mapped_at = ++self->mapping_count;
}

static const struct space *space_in_hand(struct save_places *self)
{
	return tasks_space(&self->tasks, self->sample->pid);
}

static const struct mapping *mapped_at(struct save_places *self, uint64_t address)
{
	const struct region *region = space_find(space_in_hand(self), address);
	return region ? tasks_mapping(&self->tasks, region->mapping) : NULL;
}

static struct record record_before_sample(const struct save_places *self, enum record_kind kind)
{
	struct record record = record_of(kind, self->sample->time_ns);
	record.pid = self->sample->pid;
	record.tid = self->sample->tid;
	return record;
}

/* `source` is the profile's mapping of the same file, or NO_ID. */
static void map_now(struct save_places *self, const struct mapping *mapping, uint32_t source)
{
	struct record record = record_before_sample(self, RECORD_MMAP);
	record.misc = PERF_RECORD_MISC_USER;
	record.mmap = journal_mmap(&self->profile->journal, mapping, source);
	save_places_follow(self, &record, mapping);
	self->emit(self->context, &record);
}

static bool is_in_place(struct save_places *self, uint32_t number, uint64_t address)
{
	const struct mapping *found = mapped_at(self, address);
	return found && !memcmp(found, tasks_mapping(&self->profile->tasks, number), sizeof *found);
}

/* Puts one of the profile's mappings where it was, with the evidence on its pages. */
static void restore(struct save_places *self, uint32_t number, uint64_t address)
{
	const struct profile *profile = self->profile;
	if (number == NO_ID || is_in_place(self, number, address))
		return;
	map_now(self, tasks_mapping(&profile->tasks, number), number);
	struct record record = record_before_sample(self, RECORD_BACKING);
	const struct backing_record *backing = backings_find(&profile->backings, number, address);
	if (!backing)
		return;
	record.backing = *backing;
	self->emit(self->context, &record);
}

static void map_as_jit(struct save_places *self, uint32_t object, uint64_t address)
{
	const struct mapping *found = mapped_at(self, address);
	if (found && self->profile->code.objects.items[found->object].kind == OBJECT_JIT)
		return;
	const uint64_t page_bytes = profile_page_bytes(self->profile);
	const uint64_t start = address - address % page_bytes;
	map_now(self,
		&(struct mapping){start, start + page_bytes, start, "//anon", object,
				  PROT_READ | PROT_EXEC},
		NO_ID);
}

static bool is_free(const struct space *space, const struct mapping *mapping)
{
	ARRAY_EACH(region, &space->regions)
		if (region->start < mapping->end && region->end > mapping->start)
			return false;
	return true;
}

/* Maps a frame's file where it displaces nothing: at its own address, if that is free. */
static uint64_t map_spare(struct save_places *self, uint32_t frame)
{
	const struct profile *profile = self->profile;
	const struct function *function = code_function_of(&profile->code, frame);
	const uint64_t offset = profile->code.frames.items[frame].offset;
	const uint64_t page_bytes = profile_page_bytes(profile);
	const uint32_t source = self->placements[function->object].mapping;
	struct mapping mapping = {.path = profile->code.objects.items[function->object].path,
				  .object = function->object,
				  .protection = PROT_READ | PROT_EXEC};
	if (source != NO_ID)
		mapping = *tasks_mapping(&profile->tasks, source);
	uint64_t size = mapping.end - mapping.start;
	const bool covers = offset - mapping.offset < size;
	if (!covers) {
		const uint64_t first = function->size ? MIN(function->start, offset) : offset;
		mapping.offset = first - first % page_bytes;
		size = offset - offset % page_bytes + page_bytes - mapping.offset;
	}
	if (!covers || !is_free(space_in_hand(self), &mapping)) {
		mapping.start = self->spare_address;
		mapping.end = mapping.start + size;
		self->spare_address += size - size % page_bytes + page_bytes;
	}
	map_now(self, &mapping, source);
	return mapping.start + (offset - mapping.offset);
}

static uint64_t find_in_file(struct save_places *self, uint32_t frame)
{
	const struct space *space = space_in_hand(self);
	const uint32_t object = code_function_of(&self->profile->code, frame)->object;
	const uint64_t offset = self->profile->code.frames.items[frame].offset;
	struct placement *last = &self->placements[object];
	for (size_t index = 0;
	     last->space_version != space->version || offset - last->offset >= last->size;
	     index++) {
		if (index == space->regions.count)
			return map_spare(self, frame);
		const struct region *region = &space->regions.items[index];
		const struct mapping *mapping = tasks_mapping(&self->tasks, region->mapping);
		if (mapping->object != object)
			continue;
		last->space_version = space->version;
		last->offset = mapping->offset + (region->start - mapping->start);
		last->size = region->end - region->start;
		last->address = region->start;
	}
	return last->address + (offset - last->offset);
}

static enum object_kind kind_of(const struct save_places *self, uint32_t frame)
{
	return code_object_of(&self->profile->code, frame)->kind;
}

/* Places every frame that can have only one address. */
static void gather(struct save_places *self, const struct entry *entry)
{
	const struct profile *profile = self->profile;
	self->places.count = 0;
	for (uint32_t node = entry->stack; node != STACK_ROOT;
	     node = stacks_parent(&profile->stacks, node)) {
		const uint32_t frame = stacks_frame(&profile->stacks, node);
		const struct function *function = code_function_of(&profile->code, frame);
		struct place place = {frame, kind_of(self, frame) == OBJECT_KERNEL,
				      profile->code.frames.items[frame].offset};
		if (frame == MARK_TRUNCATED || frame == MARK_BROKEN || function->inlined)
			continue;
		if (frame == MARK_FOLDED)
			place.address = SAVED_FOLDED_ADDRESS;
		else if (frame == MARK_UNSAMPLED)
			place.address = UNSAMPLED_ADDRESS;
		else if (frame == MARK_UNKNOWN)
			place.address = UNMAPPED_ADDRESS;
		if (kind_of(self, frame) == OBJECT_JIT) {
			map_as_jit(self, function->object, place.address);
			map_as_jit(self, function->object,
				   function->size ? function->start : place.address);
		}
		ARRAY_PUSH(&self->places, place);
	}
}

/* A JIT may put another function in the same place, and a pool has the code of many JITs. */
static bool is_news_of_jit(struct save_places *self, const struct place *place)
{
	const struct function *function = code_function_of(&self->profile->code, place->frame);
	struct jit_names *names = jit_names_of(self, self->sample);
	struct symbol known;
	if (names->symbols && saved_symbols_find(names->symbols, place->address, &known) &&
	    known.start == function->start && known.name == function->symbol)
		return false;
	if (names->count == CODE_NAMES_PER_ROUND)
		forget_jit_names(names);
	if (!names->symbols)
		names->symbols = saved_symbols_new(true);
	names->count++;
	saved_symbols_add(names->symbols, &(struct symbol){.start = function->start,
							   .size = function->size,
							   .name = function->symbol});
	return true;
}

static bool is_news(struct save_places *self, const struct place *place)
{
	const uint32_t number = self->profile->code.frames.items[place->frame].function;
	const struct function *function = &self->profile->code.functions.items[number];
	if (!function->size)
		return false;
	if (kind_of(self, place->frame) == OBJECT_JIT)
		return is_news_of_jit(self, place);
	const uint64_t owner = map_pair(self->placements[function->object].round, function->object);
	uint64_t *announced = map_at(&self->announced, hash_number(function->start) + owner);
	const bool news = *announced != number;
	*announced = number;
	return news;
}

static void announce_name(struct save_places *self, const struct place *place)
{
	if (!is_news(self, place))
		return;
	struct record record = record_of(RECORD_SYMBOL, self->sample->time_ns);
	record.pid = record.tid = place->in_kernel ? KERNEL_PID : self->sample->pid;
	record.symbol = code_symbol_record(&self->profile->code, place->frame, place->address);
	self->emit(self->context, &record);
}

static void announce_calls(struct save_places *self, const struct place *place)
{
	const struct code *code = &self->profile->code;
	const uint32_t object = code_function_of(code, place->frame)->object;
	if (!code->objects.items[object].saved_calls &&
	    !code_has_inlined_frames(code, place->frame))
		return;
	uint64_t *round = map_at(&self->calls_announced, place->frame);
	if (*round == self->placements[object].round + UINT64_C(1))
		return;
	*round = self->placements[object].round + UINT64_C(1);
	struct record record = record_of(RECORD_INLINED, self->sample->time_ns);
	record.pid = record.tid = self->sample->pid;
	record.inlined.address = place->address;
	code_announce_calls(code, place->frame, record, self->emit, self->context);
}

struct saved_stack save_places_find(struct save_places *self, const struct entry *entry,
				    const struct record *sample)
{
	const struct profile *profile = self->profile;
	const struct data_page *data = history_data_page(&profile->history, entry);
	const enum object_kind kind = kind_of(self, stacks_frame(&profile->stacks, entry->stack));
	const uint32_t mapping = kind == OBJECT_NONE || kind == OBJECT_KERNEL
					 ? NO_ID
					 : history_context(&profile->history, entry)->mapping;
	const uint64_t sampled = profile_address_of(profile, entry);
	self->sample = sample;
	if (data)
		restore(self, data->mapping, data->address);
	restore(self, mapping, sampled);
	gather(self, entry);
	self->chain.count = 0;
	struct saved_stack stack = {0};
	ARRAY_EACH(place, &self->places) {
		const bool is_leaf = place == self->places.items;
		const bool exact = is_leaf || place->in_kernel != place[-1].in_kernel;
		const enum object_kind own = kind_of(self, place->frame);
		if (is_leaf && mapping != NO_ID && is_in_place(self, mapping, sampled))
			place->address = sampled;
		else if (own == OBJECT_FILE || own == OBJECT_VDSO)
			place->address = find_in_file(self, place->frame);
		if (is_leaf)
			stack = (struct saved_stack){.ip = place->address,
						     .in_kernel = place->in_kernel};
		announce_name(self, place);
		announce_calls(self, place);
		if (exact)
			ARRAY_PUSH(&self->chain,
				   place->in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
		ARRAY_PUSH(&self->chain, place->address + !exact);
	}
	stack.chain = self->chain.items;
	/* A reader would judge a chain, and find this one broken. */
	stack.length = stack.ip == UNSAMPLED_ADDRESS ? 0 : (uint32_t)self->chain.count;
	return stack;
}
