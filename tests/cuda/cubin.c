/* Reads what a launch must agree with from a cubin: an ELF file with a section for each kernel. */
#include "tests/cuda/double.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

/* A record is a byte of format, a byte of attribute, and 16 bits: a value, or a length of data. */
enum {
    WITH_DATA = 4,
    MAX_THREADS = 0x05,
    PARAMETER = 0x17
};

size_t cubin_bytes(const void *image) {
    if (strncmp(image, ELFMAG, SELFMAG) != 0)
        return 0;
    const Elf64_Ehdr *header = image;
    size_t sections = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    size_t segments = header->e_phoff + (size_t)header->e_phnum * header->e_phentsize;
    return sections > segments ? sections : segments;
}

int cubin_architecture(const void *image) {
    const Elf64_Ehdr *header = image;
    return (int)(header->e_ident[EI_ABIVERSION] >= 8 ? header->e_flags >> 8 : header->e_flags) &
           255;
}

static void read_record(int attribute, const uint32_t *data, kernel_facts *facts) {
    if (attribute == MAX_THREADS)
        facts->largest_block = data[0];
    if (attribute == PARAMETER) {
        size_t end = (data[1] >> 16) + (data[2] >> 18);
        facts->parameter_bytes = end > facts->parameter_bytes ? end : facts->parameter_bytes;
        facts->parameter_count++;
    }
}

static void read_records(const unsigned char *at, const unsigned char *end, kernel_facts *facts) {
    *facts = (kernel_facts){.largest_block = 1024};
    while (at < end) {
        size_t length = at[0] == WITH_DATA ? at[2] + 256u * at[3] : 0;
        if (length > 0)
            read_record(at[1], (const uint32_t *)(at + 4), facts);
        at += 4 + length;
    }
}

bool cubin_kernel(const void *image, const char *name, kernel_facts *facts) {
    const unsigned char *bytes = image;
    const Elf64_Ehdr *header = image;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(bytes + header->e_shoff);
    const char *names = (const char *)bytes + sections[header->e_shstrndx].sh_offset;
    char wanted[256];
    snprintf(wanted, sizeof wanted, ".nv.info.%s", name);
    for (int i = 0; i < header->e_shnum; i++)
        if (strcmp(names + sections[i].sh_name, wanted) == 0) {
            const unsigned char *start = bytes + sections[i].sh_offset;
            read_records(start, start + sections[i].sh_size, facts);
            return true;
        }
    return false;
}
