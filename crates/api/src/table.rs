//! The one table of OpenCL calls.

/// Hands every call that clwhy knows to the macro `$consumer`.
///
/// A row is: the version or extension that brought the call, its name, its place in a loader's
/// dispatch table if it has one, its parameters by [`crate::param`] type, and its [`crate::Effect`].
#[macro_export]
macro_rules! with_calls {
    ($consumer:ident) => {
        $consumer! {
            "1.0" clGetPlatformIDs @0 (num_entries: Uint, platforms: Pointer,
                num_platforms: CountOut) -> Status;
            "1.0" clGetPlatformInfo @1 (platform: Platform, param_name: QueryName,
                param_value_size: Size, param_value: Pointer, param_value_size_ret: Pointer)
                -> Answers;
            "1.0" clGetDeviceIDs @2 (platform: Platform, device_type: DeviceType, num_entries: Uint,
                devices: Pointer, num_devices: CountOut) -> Status;
            "1.0" clGetDeviceInfo @3 (device: Device, param_name: QueryName, param_value_size: Size,
                param_value: Pointer, param_value_size_ret: Pointer) -> Answers;
            "1.0" clCreateContext @4 (properties: Pointer, num_devices: Uint, devices: DeviceList,
                pfn_notify: Pointer, user_data: Pointer, errcode_ret: StatusOut)
                -> Creates(Context);
            "1.0" clCreateContextFromType @5 (properties: Pointer, device_type: DeviceType,
                pfn_notify: Pointer, user_data: Pointer, errcode_ret: StatusOut)
                -> Creates(Context);
            "1.0" clRetainContext @6 (context: Context) -> Retains;
            "1.0" clReleaseContext @7 (context: Context) -> Releases;
            "1.0" clGetContextInfo @8 (context: Context, param_name: QueryName,
                param_value_size: Size, param_value: Pointer, param_value_size_ret: Pointer)
                -> Answers;
            "1.0" clCreateCommandQueue @9 (context: Context, device: Device, properties: QueueFlags,
                errcode_ret: StatusOut) -> Creates(Queue);
            "1.0" clRetainCommandQueue @10 (command_queue: Queue) -> Retains;
            "1.0" clReleaseCommandQueue @11 (command_queue: Queue) -> Releases;
            "1.0" clGetCommandQueueInfo @12 (command_queue: Queue, param_name: QueryName,
                param_value_size: Size, param_value: Pointer, param_value_size_ret: Pointer)
                -> Answers;
            "1.0" clSetCommandQueueProperty @13 (command_queue: Queue, properties: QueueFlags,
                enable: Bool, old_properties: Pointer) -> Status;
            "1.0" clCreateBuffer @14 (context: Context, flags: MemFlags, size: Size,
                host_ptr: Pointer, errcode_ret: StatusOut) -> Creates(Mem);
            "1.0" clCreateImage2D @15 (context: Context, flags: MemFlags, image_format: Pointer,
                image_width: Size, image_height: Size, image_row_pitch: Size, host_ptr: Pointer,
                errcode_ret: StatusOut) -> Creates(Mem);
            "1.0" clCreateImage3D @16 (context: Context, flags: MemFlags, image_format: Pointer,
                image_width: Size, image_height: Size, image_depth: Size, image_row_pitch: Size,
                image_slice_pitch: Size, host_ptr: Pointer, errcode_ret: StatusOut) -> Creates(Mem);
            "1.0" clRetainMemObject @17 (memobj: Mem) -> Retains;
            "1.0" clReleaseMemObject @18 (memobj: Mem) -> Releases;
            "1.0" clGetSupportedImageFormats @19 (context: Context, flags: MemFlags,
                image_type: MemType, num_entries: Uint, image_formats: Pointer,
                num_image_formats: Pointer) -> Status;
            "1.0" clGetMemObjectInfo @20 (memobj: Mem, param_name: QueryName,
                param_value_size: Size, param_value: Pointer, param_value_size_ret: Pointer)
                -> Answers;
            "1.0" clGetImageInfo @21 (image: Mem, param_name: QueryName, param_value_size: Size,
                param_value: Pointer, param_value_size_ret: Pointer) -> Answers;
            "1.0" clCreateSampler @22 (context: Context, normalized_coords: Bool,
                addressing_mode: Addressing, filter_mode: Filter, errcode_ret: StatusOut)
                -> Creates(Sampler);
            "1.0" clRetainSampler @23 (sampler: Sampler) -> Retains;
            "1.0" clReleaseSampler @24 (sampler: Sampler) -> Releases;
            "1.0" clGetSamplerInfo @25 (sampler: Sampler, param_name: QueryName,
                param_value_size: Size, param_value: Pointer, param_value_size_ret: Pointer)
                -> Answers;
            "1.0" clCreateProgramWithSource @26 (context: Context, count: Uint, strings: Pointer,
                lengths: Pointer, errcode_ret: StatusOut) -> Creates(Program);
            "1.0" clCreateProgramWithBinary @27 (context: Context, num_devices: Uint,
                device_list: DeviceList, lengths: Pointer, binaries: Pointer,
                binary_status: Pointer, errcode_ret: StatusOut) -> Creates(Program);
            "1.0" clRetainProgram @28 (program: Program) -> Retains;
            "1.0" clReleaseProgram @29 (program: Program) -> Releases;
            "1.0" clBuildProgram @30 (program: Program, num_devices: Uint, device_list: DeviceList,
                options: Text, pfn_notify: Pointer, user_data: Pointer) -> Status;
            "1.0" clUnloadCompiler @31 () -> Status;
            "1.0" clGetProgramInfo @32 (program: Program, param_name: QueryName,
                param_value_size: Size, param_value: Pointer, param_value_size_ret: Pointer)
                -> Answers;
            "1.0" clGetProgramBuildInfo @33 (program: Program, device: Device,
                param_name: QueryName, param_value_size: Size, param_value: Pointer,
                param_value_size_ret: Pointer) -> Answers;
            "1.0" clCreateKernel @34 (program: Program, kernel_name: Text, errcode_ret: StatusOut)
                -> Creates(Kernel);
            "1.0" clCreateKernelsInProgram @35 (program: Program, num_kernels: Uint,
                kernels: Pointer, num_kernels_ret: CountOut) -> Status;
            "1.0" clRetainKernel @36 (kernel: Kernel) -> Retains;
            "1.0" clReleaseKernel @37 (kernel: Kernel) -> Releases;
            "1.0" clSetKernelArg @38 (kernel: Kernel, arg_index: Uint, arg_size: Size,
                arg_value: Pointer) -> Status;
            "1.0" clGetKernelInfo @39 (kernel: Kernel, param_name: QueryName,
                param_value_size: Size, param_value: Pointer, param_value_size_ret: Pointer)
                -> Answers;
            "1.0" clGetKernelWorkGroupInfo @40 (kernel: Kernel, device: Device,
                param_name: QueryName, param_value_size: Size, param_value: Pointer,
                param_value_size_ret: Pointer) -> Answers;
            "1.0" clWaitForEvents @41 (num_events: WaitCount, event_list: WaitList) -> Status;
            "1.0" clGetEventInfo @42 (event: Event, param_name: QueryName, param_value_size: Size,
                param_value: Pointer, param_value_size_ret: Pointer) -> Answers;
            "1.0" clRetainEvent @43 (event: Event) -> Retains;
            "1.0" clReleaseEvent @44 (event: Event) -> Releases;
            "1.0" clGetEventProfilingInfo @45 (event: Event, param_name: QueryName,
                param_value_size: Size, param_value: Pointer, param_value_size_ret: Pointer)
                -> Answers;
            "1.0" clFlush @46 (command_queue: Queue) -> Status;
            "1.0" clFinish @47 (command_queue: Queue) -> Status;
            "1.0" clEnqueueReadBuffer @48 (command_queue: Queue, buffer: Mem,
                blocking_read: Blocking, offset: Size, size: Size, ptr: Pointer,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "1.0" clEnqueueWriteBuffer @49 (command_queue: Queue, buffer: Mem,
                blocking_write: Blocking, offset: Size, size: Size, ptr: Pointer,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "1.0" clEnqueueCopyBuffer @50 (command_queue: Queue, src_buffer: Mem, dst_buffer: Mem,
                src_offset: Size, dst_offset: Size, size: Size, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "1.0" clEnqueueReadImage @51 (command_queue: Queue, image: Mem, blocking_read: Blocking,
                origin: Triple, region: Triple, row_pitch: Size, slice_pitch: Size, ptr: Pointer,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "1.0" clEnqueueWriteImage @52 (command_queue: Queue, image: Mem,
                blocking_write: Blocking, origin: Triple, region: Triple, input_row_pitch: Size,
                input_slice_pitch: Size, ptr: Pointer, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "1.0" clEnqueueCopyImage @53 (command_queue: Queue, src_image: Mem, dst_image: Mem,
                src_origin: Triple, dst_origin: Triple, region: Triple,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "1.0" clEnqueueCopyImageToBuffer @54 (command_queue: Queue, src_image: Mem,
                dst_buffer: Mem, src_origin: Triple, region: Triple, dst_offset: Size,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "1.0" clEnqueueCopyBufferToImage @55 (command_queue: Queue, src_buffer: Mem,
                dst_image: Mem, src_offset: Size, dst_origin: Triple, region: Triple,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "1.0" clEnqueueMapBuffer @56 (command_queue: Queue, buffer: Mem, blocking_map: Blocking,
                map_flags: MapFlags, offset: Size, size: Size, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut, errcode_ret: StatusOut) -> Pointer;
            "1.0" clEnqueueMapImage @57 (command_queue: Queue, image: Mem, blocking_map: Blocking,
                map_flags: MapFlags, origin: Triple, region: Triple, image_row_pitch: Pointer,
                image_slice_pitch: Pointer, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut, errcode_ret: StatusOut) -> Pointer;
            "1.0" clEnqueueUnmapMemObject @58 (command_queue: Queue, memobj: Mem,
                mapped_ptr: Pointer, num_events_in_wait_list: WaitCount, event_wait_list: WaitList,
                event: EventOut) -> Status;
            "1.0" clEnqueueNDRangeKernel @59 (command_queue: Queue, kernel: Kernel, work_dim: Uint,
                global_work_offset: WorkSizes, global_work_size: WorkSizes,
                local_work_size: WorkSizes, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "1.0" clEnqueueTask @60 (command_queue: Queue, kernel: Kernel,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "1.0" clEnqueueNativeKernel @61 (command_queue: Queue, user_func: Pointer,
                args: Pointer, cb_args: Size, num_mem_objects: Uint, mem_list: MemList,
                args_mem_loc: Pointer, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "1.0" clEnqueueMarker @62 (command_queue: Queue, event: EventOut) -> Status;
            "1.0" clEnqueueWaitForEvents @63 (command_queue: Queue, num_events: WaitCount,
                event_list: WaitList) -> Status;
            "1.0" clEnqueueBarrier @64 (command_queue: Queue) -> Status;
            "1.0" clGetExtensionFunctionAddress @65 (func_name: Text) -> Pointer;
            "cl_khr_gl_sharing" clCreateFromGLBuffer @66 (context: Context, flags: MemFlags,
                bufobj: Uint, errcode_ret: StatusOut) -> Creates(Mem);
            "cl_khr_gl_sharing" clCreateFromGLTexture2D @67 (context: Context, flags: MemFlags,
                target: Code, miplevel: Int, texture: Uint, errcode_ret: StatusOut) -> Creates(Mem);
            "cl_khr_gl_sharing" clCreateFromGLTexture3D @68 (context: Context, flags: MemFlags,
                target: Code, miplevel: Int, texture: Uint, errcode_ret: StatusOut) -> Creates(Mem);
            "cl_khr_gl_sharing" clCreateFromGLRenderbuffer @69 (context: Context, flags: MemFlags,
                renderbuffer: Uint, errcode_ret: StatusOut) -> Creates(Mem);
            "cl_khr_gl_sharing" clGetGLObjectInfo @70 (memobj: Mem, gl_object_type: Pointer,
                gl_object_name: Pointer) -> Status;
            "cl_khr_gl_sharing" clGetGLTextureInfo @71 (memobj: Mem, param_name: Code,
                param_value_size: Size, param_value: Pointer, param_value_size_ret: Pointer)
                -> Answers;
            "cl_khr_gl_sharing" clEnqueueAcquireGLObjects @72 (command_queue: Queue,
                num_objects: Uint, mem_objects: MemList, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "cl_khr_gl_sharing" clEnqueueReleaseGLObjects @73 (command_queue: Queue,
                num_objects: Uint, mem_objects: MemList, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "cl_khr_gl_sharing" clGetGLContextInfoKHR @74 (properties: Pointer, param_name: Code,
                param_value_size: Size, param_value: Pointer, param_value_size_ret: Pointer)
                -> Answers;
            "1.1" clSetEventCallback @81 (event: Event, command_exec_callback_type: Int,
                pfn_notify: Pointer, user_data: Pointer) -> Status;
            "1.1" clCreateSubBuffer @82 (buffer: Mem, flags: MemFlags, buffer_create_type: Code,
                buffer_create_info: Pointer, errcode_ret: StatusOut) -> Creates(Mem);
            "1.1" clSetMemObjectDestructorCallback @83 (memobj: Mem, pfn_notify: Pointer,
                user_data: Pointer) -> Status;
            "1.1" clCreateUserEvent @84 (context: Context, errcode_ret: StatusOut)
                -> Creates(Event);
            "1.1" clSetUserEventStatus @85 (event: Event, execution_status: Int) -> Status;
            "1.1" clEnqueueReadBufferRect @86 (command_queue: Queue, buffer: Mem,
                blocking_read: Blocking, buffer_origin: Triple, host_origin: Triple, region: Triple,
                buffer_row_pitch: Size, buffer_slice_pitch: Size, host_row_pitch: Size,
                host_slice_pitch: Size, ptr: Pointer, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "1.1" clEnqueueWriteBufferRect @87 (command_queue: Queue, buffer: Mem,
                blocking_write: Blocking, buffer_origin: Triple, host_origin: Triple,
                region: Triple, buffer_row_pitch: Size, buffer_slice_pitch: Size,
                host_row_pitch: Size, host_slice_pitch: Size, ptr: Pointer,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "1.1" clEnqueueCopyBufferRect @88 (command_queue: Queue, src_buffer: Mem,
                dst_buffer: Mem, src_origin: Triple, dst_origin: Triple, region: Triple,
                src_row_pitch: Size, src_slice_pitch: Size, dst_row_pitch: Size,
                dst_slice_pitch: Size, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "cl_ext_device_fission" clCreateSubDevicesEXT @89 (in_device: Device,
                properties: Pointer, num_entries: Uint, out_devices: Pointer, num_devices: CountOut)
                -> Status;
            "cl_ext_device_fission" clRetainDeviceEXT @90 (device: Device) -> Retains;
            "cl_ext_device_fission" clReleaseDeviceEXT @91 (device: Device) -> Releases;
            "cl_khr_gl_event" clCreateEventFromGLsyncKHR @92 (context: Context, sync: Pointer,
                errcode_ret: StatusOut) -> Creates(Event);
            "1.2" clCreateSubDevices @93 (in_device: Device, properties: Pointer, num_devices: Uint,
                out_devices: Pointer, num_devices_ret: CountOut) -> Status;
            "1.2" clRetainDevice @94 (device: Device) -> Retains;
            "1.2" clReleaseDevice @95 (device: Device) -> Releases;
            "1.2" clCreateImage @96 (context: Context, flags: MemFlags, image_format: Pointer,
                image_desc: Pointer, host_ptr: Pointer, errcode_ret: StatusOut) -> Creates(Mem);
            "1.2" clCreateProgramWithBuiltInKernels @97 (context: Context, num_devices: Uint,
                device_list: DeviceList, kernel_names: Text, errcode_ret: StatusOut)
                -> Creates(Program);
            "1.2" clCompileProgram @98 (program: Program, num_devices: Uint,
                device_list: DeviceList, options: Text, num_input_headers: Uint,
                input_headers: ProgramList, header_include_names: Pointer, pfn_notify: Pointer,
                user_data: Pointer) -> Status;
            "1.2" clLinkProgram @99 (context: Context, num_devices: Uint, device_list: DeviceList,
                options: Text, num_input_programs: Uint, input_programs: ProgramList,
                pfn_notify: Pointer, user_data: Pointer, errcode_ret: StatusOut)
                -> Creates(Program);
            "1.2" clUnloadPlatformCompiler @100 (platform: Platform) -> Status;
            "1.2" clGetKernelArgInfo @101 (kernel: Kernel, arg_index: Uint, param_name: QueryName,
                param_value_size: Size, param_value: Pointer, param_value_size_ret: Pointer)
                -> Answers;
            "1.2" clEnqueueFillBuffer @102 (command_queue: Queue, buffer: Mem, pattern: Pointer,
                pattern_size: Size, offset: Size, size: Size, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "1.2" clEnqueueFillImage @103 (command_queue: Queue, image: Mem, fill_color: Pointer,
                origin: Triple, region: Triple, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "1.2" clEnqueueMigrateMemObjects @104 (command_queue: Queue, num_mem_objects: Uint,
                mem_objects: MemList, flags: MigrationFlags, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "1.2" clEnqueueMarkerWithWaitList @105 (command_queue: Queue,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "1.2" clEnqueueBarrierWithWaitList @106 (command_queue: Queue,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "1.2" clGetExtensionFunctionAddressForPlatform @107 (platform: Platform,
                func_name: Text) -> Pointer;
            "cl_khr_gl_sharing" clCreateFromGLTexture @108 (context: Context, flags: MemFlags,
                target: Code, miplevel: Int, texture: Uint, errcode_ret: StatusOut) -> Creates(Mem);
            "cl_khr_egl_image" clCreateFromEGLImageKHR @119 (context: Context, egldisplay: Pointer,
                eglimage: Pointer, flags: MemFlags, properties: Pointer, errcode_ret: StatusOut)
                -> Creates(Mem);
            "cl_khr_egl_image" clEnqueueAcquireEGLObjectsKHR @120 (command_queue: Queue,
                num_objects: Uint, mem_objects: MemList, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "cl_khr_egl_image" clEnqueueReleaseEGLObjectsKHR @121 (command_queue: Queue,
                num_objects: Uint, mem_objects: MemList, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "cl_khr_egl_event" clCreateEventFromEGLSyncKHR @122 (context: Context, sync: Pointer,
                display: Pointer, errcode_ret: StatusOut) -> Creates(Event);
            "2.0" clCreateCommandQueueWithProperties @123 (context: Context, device: Device,
                properties: Pointer, errcode_ret: StatusOut) -> Creates(Queue);
            "2.0" clCreatePipe @124 (context: Context, flags: MemFlags, pipe_packet_size: Uint,
                pipe_max_packets: Uint, properties: Pointer, errcode_ret: StatusOut)
                -> Creates(Mem);
            "2.0" clGetPipeInfo @125 (pipe: Mem, param_name: QueryName, param_value_size: Size,
                param_value: Pointer, param_value_size_ret: Pointer) -> Answers;
            "2.0" clSVMAlloc @126 (context: Context, flags: MemFlags, size: Size, alignment: Uint)
                -> Pointer;
            "2.0" clSVMFree @127 (context: Context, svm_pointer: Pointer) -> Nothing;
            "2.0" clEnqueueSVMFree @128 (command_queue: Queue, num_svm_pointers: Uint,
                svm_pointers: Pointer, pfn_free_func: Pointer, user_data: Pointer,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "2.0" clEnqueueSVMMemcpy @129 (command_queue: Queue, blocking_copy: Blocking,
                dst_ptr: Pointer, src_ptr: Pointer, size: Size, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "2.0" clEnqueueSVMMemFill @130 (command_queue: Queue, svm_ptr: Pointer,
                pattern: Pointer, pattern_size: Size, size: Size,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "2.0" clEnqueueSVMMap @131 (command_queue: Queue, blocking_map: Blocking,
                flags: MapFlags, svm_ptr: Pointer, size: Size, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "2.0" clEnqueueSVMUnmap @132 (command_queue: Queue, svm_ptr: Pointer,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "2.0" clCreateSamplerWithProperties @133 (context: Context, sampler_properties: Pointer,
                errcode_ret: StatusOut) -> Creates(Sampler);
            "2.0" clSetKernelArgSVMPointer @134 (kernel: Kernel, arg_index: Uint,
                arg_value: Pointer) -> Status;
            "2.0" clSetKernelExecInfo @135 (kernel: Kernel, param_name: Code,
                param_value_size: Size, param_value: Pointer) -> Status;
            "cl_khr_subgroups" clGetKernelSubGroupInfoKHR @136 (in_kernel: Kernel,
                in_device: Device, param_name: Code, input_value_size: Size, input_value: Pointer,
                param_value_size: Size, param_value: Pointer, param_value_size_ret: Pointer)
                -> Answers;
            "2.1" clCloneKernel @137 (source_kernel: Kernel, errcode_ret: StatusOut)
                -> Creates(Kernel);
            "2.1" clCreateProgramWithIL @138 (context: Context, il: Pointer, length: Size,
                errcode_ret: StatusOut) -> Creates(Program);
            "2.1" clEnqueueSVMMigrateMem @139 (command_queue: Queue, num_svm_pointers: Uint,
                svm_pointers: Pointer, sizes: Pointer, flags: MigrationFlags,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "2.1" clGetDeviceAndHostTimer @140 (device: Device, device_timestamp: Pointer,
                host_timestamp: Pointer) -> Status;
            "2.1" clGetHostTimer @141 (device: Device, host_timestamp: Pointer) -> Status;
            "2.1" clGetKernelSubGroupInfo @142 (kernel: Kernel, device: Device, param_name: Code,
                input_value_size: Size, input_value: Pointer, param_value_size: Size,
                param_value: Pointer, param_value_size_ret: Pointer) -> Answers;
            "2.1" clSetDefaultDeviceCommandQueue @143 (context: Context, device: Device,
                command_queue: Queue) -> Status;
            "2.2" clSetProgramReleaseCallback @144 (program: Program, pfn_notify: Pointer,
                user_data: Pointer) -> Status;
            "2.2" clSetProgramSpecializationConstant @145 (program: Program, spec_id: Uint,
                spec_size: Size, spec_value: Pointer) -> Status;
            "3.0" clCreateBufferWithProperties @146 (context: Context, properties: Pointer,
                flags: MemFlags, size: Size, host_ptr: Pointer, errcode_ret: StatusOut)
                -> Creates(Mem);
            "3.0" clCreateImageWithProperties @147 (context: Context, properties: Pointer,
                flags: MemFlags, image_format: Pointer, image_desc: Pointer, host_ptr: Pointer,
                errcode_ret: StatusOut) -> Creates(Mem);
            "3.0" clSetContextDestructorCallback @148 (context: Context, pfn_notify: Pointer,
                user_data: Pointer) -> Status;
            "cl_khr_create_command_queue" clCreateCommandQueueWithPropertiesKHR (context: Context,
                device: Device, properties: Pointer, errcode_ret: StatusOut) -> Creates(Queue);
            "cl_khr_il_program" clCreateProgramWithILKHR (context: Context, il: Pointer,
                length: Size, errcode_ret: StatusOut) -> Creates(Program);
            "cl_intel_create_buffer_with_properties" clCreateBufferWithPropertiesINTEL
                (context: Context, properties: Pointer, flags: MemFlags, size: Size,
                host_ptr: Pointer, errcode_ret: StatusOut) -> Creates(Mem);
            "cl_khr_suggested_local_work_size" clGetKernelSuggestedLocalWorkSizeKHR
                (command_queue: Queue, kernel: Kernel, work_dim: Uint,
                global_work_offset: WorkSizes, global_work_size: WorkSizes,
                suggested_local_work_size: Pointer) -> Status;
            "cl_ext_migrate_memobject" clEnqueueMigrateMemObjectEXT (command_queue: Queue,
                num_mem_objects: Uint, mem_objects: MemList, flags: MigrationFlags,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "cl_khr_external_memory" clEnqueueAcquireExternalMemObjectsKHR (command_queue: Queue,
                num_mem_objects: Uint, mem_objects: MemList, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "cl_khr_external_memory" clEnqueueReleaseExternalMemObjectsKHR (command_queue: Queue,
                num_mem_objects: Uint, mem_objects: MemList, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "cl_khr_semaphore" clEnqueueWaitSemaphoresKHR (command_queue: Queue,
                num_sema_objects: Uint, sema_objects: Pointer, sema_payload_list: Pointer,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "cl_khr_semaphore" clEnqueueSignalSemaphoresKHR (command_queue: Queue,
                num_sema_objects: Uint, sema_objects: Pointer, sema_payload_list: Pointer,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "cl_intel_va_api_media_sharing" clCreateFromVA_APIMediaSurfaceINTEL (context: Context,
                flags: MemFlags, surface: Pointer, plane: Uint, errcode_ret: StatusOut)
                -> Creates(Mem);
            "cl_intel_va_api_media_sharing" clEnqueueAcquireVA_APIMediaSurfacesINTEL
                (command_queue: Queue, num_objects: Uint, mem_objects: MemList,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "cl_intel_va_api_media_sharing" clEnqueueReleaseVA_APIMediaSurfacesINTEL
                (command_queue: Queue, num_objects: Uint, mem_objects: MemList,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "cl_intel_unified_shared_memory" clHostMemAllocINTEL (context: Context,
                properties: Pointer, size: Size, alignment: Uint, errcode_ret: StatusOut)
                -> Pointer;
            "cl_intel_unified_shared_memory" clDeviceMemAllocINTEL (context: Context,
                device: Device, properties: Pointer, size: Size, alignment: Uint,
                errcode_ret: StatusOut) -> Pointer;
            "cl_intel_unified_shared_memory" clSharedMemAllocINTEL (context: Context,
                device: Device, properties: Pointer, size: Size, alignment: Uint,
                errcode_ret: StatusOut) -> Pointer;
            "cl_intel_unified_shared_memory" clMemFreeINTEL (context: Context, ptr: Pointer)
                -> Status;
            "cl_intel_unified_shared_memory" clMemBlockingFreeINTEL (context: Context, ptr: Pointer)
                -> Status;
            "cl_intel_unified_shared_memory" clGetMemAllocInfoINTEL (context: Context, ptr: Pointer,
                param_name: QueryName, param_value_size: Size, param_value: Pointer,
                param_value_size_ret: Pointer) -> Answers;
            "cl_intel_unified_shared_memory" clSetKernelArgMemPointerINTEL (kernel: Kernel,
                arg_index: Uint, arg_value: Pointer) -> Status;
            "cl_intel_unified_shared_memory" clEnqueueMemsetINTEL (command_queue: Queue,
                dst_ptr: Pointer, value: Int, size: Size, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "cl_intel_unified_shared_memory" clEnqueueMemFillINTEL (command_queue: Queue,
                dst_ptr: Pointer, pattern: Pointer, pattern_size: Size, size: Size,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "cl_intel_unified_shared_memory" clEnqueueMemcpyINTEL (command_queue: Queue,
                blocking: Blocking, dst_ptr: Pointer, src_ptr: Pointer, size: Size,
                num_events_in_wait_list: WaitCount, event_wait_list: WaitList, event: EventOut)
                -> Status;
            "cl_intel_unified_shared_memory" clEnqueueMigrateMemINTEL (command_queue: Queue,
                ptr: Pointer, size: Size, flags: MigrationFlags, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "cl_intel_unified_shared_memory" clEnqueueMemAdviseINTEL (command_queue: Queue,
                ptr: Pointer, size: Size, advice: Code, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            "cl_khr_command_buffer" clCreateCommandBufferKHR (num_queues: Uint, queues: QueueList,
                properties: Pointer, errcode_ret: StatusOut) -> Creates(CommandBuffer);
            "cl_khr_command_buffer" clRetainCommandBufferKHR (command_buffer: CommandBuffer)
                -> Retains;
            "cl_khr_command_buffer" clReleaseCommandBufferKHR (command_buffer: CommandBuffer)
                -> Releases;
            "cl_khr_command_buffer" clFinalizeCommandBufferKHR (command_buffer: CommandBuffer)
                -> Status;
            "cl_khr_command_buffer" clGetCommandBufferInfoKHR (command_buffer: CommandBuffer,
                param_name: QueryName, param_value_size: Size, param_value: Pointer,
                param_value_size_ret: Pointer) -> Answers;
            "cl_khr_command_buffer" clEnqueueCommandBufferKHR (num_queues: Uint, queues: QueueList,
                command_buffer: CommandBuffer, num_events_in_wait_list: WaitCount,
                event_wait_list: WaitList, event: EventOut) -> Status;
            // Revision 0.9.5 inserted a third parameter, so only the first two have a fixed meaning.
            "cl_khr_command_buffer" clCommandBarrierWithWaitListKHR (command_buffer: CommandBuffer,
                command_queue: Queue, word_2: Pointer, word_3: Pointer, word_4: Pointer,
                word_5: Pointer, word_6: Pointer) -> Status;
            "cl_khr_command_buffer" clCommandCopyBufferKHR (command_buffer: CommandBuffer,
                command_queue: Queue, word_2: Pointer, word_3: Pointer, word_4: Pointer,
                word_5: Pointer, word_6: Pointer, word_7: Pointer, word_8: Pointer, word_9: Pointer,
                word_10: Pointer, word_11: Pointer) -> Status;
            "cl_khr_command_buffer" clCommandCopyBufferRectKHR (command_buffer: CommandBuffer,
                command_queue: Queue, word_2: Pointer, word_3: Pointer, word_4: Pointer,
                word_5: Pointer, word_6: Pointer, word_7: Pointer, word_8: Pointer, word_9: Pointer,
                word_10: Pointer, word_11: Pointer, word_12: Pointer, word_13: Pointer,
                word_14: Pointer, word_15: Pointer) -> Status;
            "cl_khr_command_buffer" clCommandCopyBufferToImageKHR (command_buffer: CommandBuffer,
                command_queue: Queue, word_2: Pointer, word_3: Pointer, word_4: Pointer,
                word_5: Pointer, word_6: Pointer, word_7: Pointer, word_8: Pointer, word_9: Pointer,
                word_10: Pointer, word_11: Pointer) -> Status;
            "cl_khr_command_buffer" clCommandCopyImageKHR (command_buffer: CommandBuffer,
                command_queue: Queue, word_2: Pointer, word_3: Pointer, word_4: Pointer,
                word_5: Pointer, word_6: Pointer, word_7: Pointer, word_8: Pointer, word_9: Pointer,
                word_10: Pointer, word_11: Pointer) -> Status;
            "cl_khr_command_buffer" clCommandCopyImageToBufferKHR (command_buffer: CommandBuffer,
                command_queue: Queue, word_2: Pointer, word_3: Pointer, word_4: Pointer,
                word_5: Pointer, word_6: Pointer, word_7: Pointer, word_8: Pointer, word_9: Pointer,
                word_10: Pointer, word_11: Pointer) -> Status;
            "cl_khr_command_buffer" clCommandFillBufferKHR (command_buffer: CommandBuffer,
                command_queue: Queue, word_2: Pointer, word_3: Pointer, word_4: Pointer,
                word_5: Pointer, word_6: Pointer, word_7: Pointer, word_8: Pointer, word_9: Pointer,
                word_10: Pointer, word_11: Pointer) -> Status;
            "cl_khr_command_buffer" clCommandFillImageKHR (command_buffer: CommandBuffer,
                command_queue: Queue, word_2: Pointer, word_3: Pointer, word_4: Pointer,
                word_5: Pointer, word_6: Pointer, word_7: Pointer, word_8: Pointer, word_9: Pointer,
                word_10: Pointer) -> Status;
            "cl_khr_command_buffer" clCommandNDRangeKernelKHR (command_buffer: CommandBuffer,
                command_queue: Queue, word_2: Pointer, word_3: Pointer, word_4: Pointer,
                word_5: Pointer, word_6: Pointer, word_7: Pointer, word_8: Pointer, word_9: Pointer,
                word_10: Pointer, word_11: Pointer) -> Status;
            "cl_khr_command_buffer" clCommandSVMMemcpyKHR (command_buffer: CommandBuffer,
                command_queue: Queue, word_2: Pointer, word_3: Pointer, word_4: Pointer,
                word_5: Pointer, word_6: Pointer, word_7: Pointer, word_8: Pointer, word_9: Pointer)
                -> Status;
            "cl_khr_command_buffer" clCommandSVMMemFillKHR (command_buffer: CommandBuffer,
                command_queue: Queue, word_2: Pointer, word_3: Pointer, word_4: Pointer,
                word_5: Pointer, word_6: Pointer, word_7: Pointer, word_8: Pointer, word_9: Pointer,
                word_10: Pointer) -> Status;
            "3.1" clGetKernelSuggestedLocalWorkSize @149 (command_queue: Queue, kernel: Kernel,
                work_dim: Uint, global_work_offset: WorkSizes, global_work_size: WorkSizes,
                suggested_local_work_size: Pointer) -> Status;
            "cl_ext_buffer_device_address" clSetKernelArgDevicePointerEXT (kernel: Kernel,
                arg_index: Uint, arg_value: Pointer) -> Status;
            "cl_intel_va_api_media_sharing" clGetDeviceIDsFromVA_APIMediaAdapterINTEL
                (platform: Platform, media_adapter_type: Code, media_adapter: Pointer,
                media_adapter_set: Code, num_entries: Uint, devices: Pointer,
                num_devices: CountOut) -> Status;
        }
    };
}
