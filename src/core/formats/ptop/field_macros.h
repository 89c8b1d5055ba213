/* Shorthand for the tables that give each member of `struct record` its tag and its type. */
#pragma once

#include "core/formats/ptop/ptop_records.h"

#define MEMBER(owner, member)                                                                      \
	.offset = offsetof(owner, member), .size = sizeof(((owner *)0)->member)
#define FIELD(number, kind, member)                                                                \
	{                                                                                          \
		.tag = (number), .type = (kind), MEMBER(struct record, member)                     \
	}
#define NUMBER(number, member) FIELD(number, PTOP_NUMBER, member)
#define MEASURE(number, member) FIELD(number, PTOP_MEASURE, member)
#define TEXT(number, member) FIELD(number, PTOP_TEXT, member)
#define CHOICE(number, member, last)                                                               \
	{                                                                                          \
		.tag = (number), .type = PTOP_NUMBER, MEMBER(struct record, member),               \
		.limit = (last)                                                                    \
	}
#define FLAG(number, member) CHOICE(number, member, true)
#define LIST(number, member, count, fields)                                                        \
	{                                                                                          \
		.tag = (number), .type = PTOP_LIST, .offset = offsetof(struct record, member),     \
		.size = sizeof(*((struct record *)0)->member),                                     \
		.count_offset = offsetof(struct record, count), .item_fields = (fields)            \
	}
/* A 64-bit member that counts up from the start of sampling. */
#define TOTAL(number, kind, member)                                                                \
	{                                                                                          \
		.tag = (number), .type = (kind), MEMBER(struct record, member), .is_total = true   \
	}
