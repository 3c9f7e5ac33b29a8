//! Mesa's CPU driver, as a function from a compute shader and a buffer to that buffer's new contents.
#![allow(unsafe_code, reason = "Vulkan is a C interface")]

use ash::vk;
use std::sync::{LazyLock, Mutex, PoisonError};

/// Runs `main` of the module `code` in `groups` workgroups, with `buffer` at set 0, binding 0.
pub fn dispatch(code: &[u32], groups: u32, buffer: &mut [u32]) {
    static DEVICE: LazyLock<Mutex<Device>> = LazyLock::new(|| {
        let device = Device::open().unwrap_or_else(|error| {
            panic!("cannot open Mesa's CPU driver: {error}; run scripts/install-test-tools")
        });
        Mutex::new(device)
    });
    let device = DEVICE.lock().unwrap_or_else(PoisonError::into_inner);
    device.dispatch(code, groups, buffer).expect("the driver runs the shader");
}

/// The driver has one queue family, and one memory type, which the host sees coherently.
struct Device {
    /// Keeps the loader's library open.
    _entry: ash::Entry,
    device: ash::Device,
    bindings: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
}

impl Device {
    fn open() -> Result<Device, Box<dyn std::error::Error>> {
        // SAFETY: every structure outlives the call that reads it, and no handle is ever destroyed.
        unsafe {
            let entry = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&info, None)?;
            let is_cpu = |device: &vk::PhysicalDevice| {
                instance.get_physical_device_properties(*device).device_type
                    == vk::PhysicalDeviceType::CPU
            };
            let physical = instance.enumerate_physical_devices()?.into_iter().find(is_cpu);
            let physical = physical.ok_or("no device is a CPU")?;

            let wide = vk::PhysicalDeviceFeatures::default()
                .shader_int16(true)
                .shader_int64(true)
                .shader_float64(true);
            let mut narrow = vk::PhysicalDeviceVulkan12Features::default()
                .shader_int8(true)
                .shader_float16(true);
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_features(&wide)
                .push_next(&mut narrow);
            let device = instance.create_device(physical, &info, None)?;

            let buffer = [vk::DescriptorSetLayoutBinding::default()
                .descriptor_type(vk::DescriptorType::STORAGE_BUFFER)
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::COMPUTE)];
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&buffer);
            let bindings = device.create_descriptor_set_layout(&info, None)?;
            let sets = [bindings];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
            let layout = device.create_pipeline_layout(&info, None)?;
            Ok(Device { _entry: entry, device, bindings, layout })
        }
    }

    fn dispatch(&self, code: &[u32], groups: u32, words: &mut [u32]) -> ash::prelude::VkResult<()> {
        let device = &self.device;
        // SAFETY: `spirv-val` has accepted the code, the mapping is as long as `words`, and each
        // handle is destroyed once, after the queue has gone idle.
        unsafe {
            let info = vk::BufferCreateInfo::default()
                .size(size_of_val(words) as u64)
                .usage(vk::BufferUsageFlags::STORAGE_BUFFER);
            let buffer = device.create_buffer(&info, None)?;
            let size = device.get_buffer_memory_requirements(buffer).size;
            let memory = device
                .allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(size), None)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            let mapped = device.map_memory(memory, 0, size, vk::MemoryMapFlags::empty())?;
            mapped.cast::<u32>().copy_from(words.as_ptr(), words.len());

            let (descriptors, set) = self.bind(buffer)?;
            let pipeline = self.compile(code)?;
            self.submit(pipeline, set, groups)?;
            mapped.cast::<u32>().copy_to(words.as_mut_ptr(), words.len());

            device.destroy_pipeline(pipeline, None);
            device.destroy_descriptor_pool(descriptors, None);
            device.destroy_buffer(buffer, None);
            device.free_memory(memory, None);
        }
        Ok(())
    }

    unsafe fn bind(
        &self,
        buffer: vk::Buffer,
    ) -> ash::prelude::VkResult<(vk::DescriptorPool, vk::DescriptorSet)> {
        let kind = vk::DescriptorType::STORAGE_BUFFER;
        let sizes = [vk::DescriptorPoolSize { ty: kind, descriptor_count: 1 }];
        let whole = [vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE }];
        let layouts = [self.bindings];
        // SAFETY: the caller passes a live buffer.
        unsafe {
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let pool = self.device.create_descriptor_pool(&info, None)?;
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool)
                .set_layouts(&layouts);
            let set = self.device.allocate_descriptor_sets(&info)?[0];
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .descriptor_type(kind)
                .buffer_info(&whole);
            self.device.update_descriptor_sets(&[write], &[]);
            Ok((pool, set))
        }
    }

    unsafe fn compile(&self, code: &[u32]) -> ash::prelude::VkResult<vk::Pipeline> {
        // SAFETY: the caller passes a valid module, which the pipeline does not keep.
        unsafe {
            let info = vk::ShaderModuleCreateInfo::default().code(code);
            let module = self.device.create_shader_module(&info, None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(module)
                .name(c"main");
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout);
            let made =
                self.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            self.device.destroy_shader_module(module, None);
            made.map(|pipelines| pipelines[0]).map_err(|(_, error)| error)
        }
    }

    unsafe fn submit(
        &self,
        pipeline: vk::Pipeline,
        set: vk::DescriptorSet,
        groups: u32,
    ) -> ash::prelude::VkResult<()> {
        let (device, point) = (&self.device, vk::PipelineBindPoint::COMPUTE);
        // SAFETY: the caller passes live handles, and holds the lock that guards the queue.
        unsafe {
            let pool = device.create_command_pool(&vk::CommandPoolCreateInfo::default(), None)?;
            let info =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?;
            device.begin_command_buffer(commands[0], &vk::CommandBufferBeginInfo::default())?;
            device.cmd_bind_pipeline(commands[0], point, pipeline);
            device.cmd_bind_descriptor_sets(commands[0], point, self.layout, 0, &[set], &[]);
            device.cmd_dispatch(commands[0], groups, 1, 1);
            device.end_command_buffer(commands[0])?;

            let queue = device.get_device_queue(0, 0);
            let work = vk::SubmitInfo::default().command_buffers(&commands);
            device.queue_submit(queue, &[work], vk::Fence::null())?;
            device.queue_wait_idle(queue)?;
            device.destroy_command_pool(pool, None);
        }
        Ok(())
    }
}
