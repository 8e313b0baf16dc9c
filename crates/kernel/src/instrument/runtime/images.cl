/* Whether an image is used within its extent, and by a function that suits its format. */

/* A function that does not suit gives other values, and does no harm. */
CLWHY_HOT void clwhy_check_function(CLWHY_STATE, uint site, clwhy_span image, uint functions) {
    uint suited = image.flags & (CLWHY_FLOATS | CLWHY_INTS | CLWHY_UINTS);
    if (!CLWHY_LIKELY(!suited || (suited & functions)))
        clwhy_note(clwhy, site, CLWHY_IMAGE_TYPE, image.region, 0, 0, 0, 0);
}

/* The far edge counts as part of the last texel. */
CLWHY_HOT int clwhy_texel(float coordinate, int extent, clwhy_span sampler) {
    bool normalized = sampler.flags & CLWHY_NORMALIZED;
    if (normalized && coordinate == 1.0f) return extent - 1;
    return convert_int_sat(floor(normalized ? coordinate * extent : coordinate));
}

CLWHY_HOT ulong clwhy_pair(uint low, uint high) { return (ulong)high << 32 | low; }

/* Unused dimensions have an extent of 0. */
CLWHY_HOT bool clwhy_in_image(CLWHY_STATE, uint site, clwhy_span image, uint x, uint width, uint y,
                              uint height, uint z, uint depth) {
    if (CLWHY_LIKELY(x < width && (y < height || !height) && (z < depth || !depth))) return true;
    clwhy_note(clwhy, site, CLWHY_OUTSIDE_IMAGE, image.region, clwhy_pair(x, y),
               clwhy_pair(width, height), clwhy_pair(z, depth), 0);
    return false;
}
