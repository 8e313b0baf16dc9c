// For kernel_lines.c. The images are 8 wide, 4 high and 2 deep, or have 3 layers.

constant sampler_t to_edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t as_is = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

float red(read_only image2d_t from, int x, int wrong) { return read_imagef(from, (int2)(x + WRONG, 0)).x; } // => image-bounds | `picture`: pixel (8, 0) | in `red`

kernel void flat(global int *data, read_only image2d_t picture, read_only image2d_t labels, write_only image2d_t canvas,
                 sampler_t clamping, sampler_t exact, int wrong) {
    data[0] = read_imagef(picture, to_edge, (int2)(-5, 99)).x + read_imagef(picture, clamping, (float2)(99, -5)).x;
    data[1] = read_imagef(picture, as_is, (int2)(0, 3 + WRONG)).x; // => image-bounds | reads outside the image `picture`: pixel (0, 4), but it has 8 x 4 pixels
    data[2] = read_imagef(picture, exact, (float2)(7.5f + WRONG, 0)).x; // => image-bounds | pixel (8, 0)
    data[3] = read_imageui(labels, (int2)(-WRONG, 0)).x; // => image-bounds | `labels`: pixel (-1, 0)
    data[4] = red(picture, 7, wrong);
    write_imagef(canvas, (int2)(7, 3 + WRONG), 1); // => image-bounds | writes outside the image `canvas`
    if (WRONG) data[5] = read_imagef(labels, to_edge, (int2)0).x; // => image-function | CL_UNSIGNED_INT8 | use read_imageui
    if (WRONG) data[6] = read_imagei(labels, (int2)0).x; // => image-function | with read_imagei
    if (WRONG) write_imageui(canvas, (int2)0, 1); // => image-function | CL_UNORM_INT8 | use write_imagef
}

kernel void shaped(global int *data, read_only image1d_t strip, read_only image3d_t volume, write_only image2d_array_t layers, int wrong) {
    data[0] = read_imagef(strip, 7 + WRONG).x; // => image-bounds | `strip`: pixel (8)
    data[1] = read_imagef(volume, (int4)(7, 3, 1 + WRONG, 99)).x; // => image-bounds | pixel (7, 3, 2), but it has 8 x 4 x 2 pixels
    write_imagei(layers, (int4)(7, 3, 2 + WRONG, 0), 1); // => image-bounds | `layers`: pixel (7, 3, 3)
}

kernel void buffered(global int *data, read_only image1d_buffer_t texels, int wrong) {
    data[0] = read_imagei(texels, 7 + WRONG).x; // => image-bounds | `texels`: pixel (8)
}
